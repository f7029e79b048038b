"""Blocks as they will stand in a chunk: tables compressed, and marked if they must stay whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from chunkmill.model.blocks import Block, BlockKind
from chunkmill.strategies.headings.options import Sizes
from chunkmill.text.tables import table_layout
from chunkmill.text.tables.pipe import compress_pipe

TABLE_FORMS = ("pipe", "html")
WHOLE_IF_THEY_FIT = frozenset({BlockKind.CODE, BlockKind.TABLE, BlockKind.HEADING})


@dataclass(slots=True)
class Piece:
    """A block, or a row of a table that is split."""

    block: Block
    text: str
    length: int
    """Of `text` without the white space at its end."""
    source_start: int
    source_end: int
    whole: bool
    is_table: bool = False
    is_row: bool = False
    header: str = ""
    """For a row after the first, its table's header."""


def pieces_of(block: Block, sizes: Sizes) -> Iterator[Piece]:
    if block.kind is not BlockKind.TABLE or block.form not in TABLE_FORMS:
        length = len(block.body)
        whole = block.kind in WHOLE_IF_THEY_FIT and length <= sizes.hard_limit
        yield Piece(block, block.text, length, block.start, block.start + length, whole)
        return
    table = _rows(block, 0, len(block.text))
    if not sizes.split_tables or table.length <= sizes.hard_limit:
        yield table
        return
    layout = table_layout(block.text, block.form)
    header = layout.header[: sizes.max_chunk_size]
    for start, end in pairwise([0, *layout.row_starts[1:], len(block.text)]):
        row = _rows(block, start, end)
        row.is_row, row.header = True, header if start else ""
        yield row


def _rows(block: Block, start: int, end: int) -> Piece:
    source = block.text[start:end].rstrip()
    body = compress_pipe(source) if block.form == "pipe" else source
    text = body + block.text[start + len(source) : end]
    at = block.start + start
    return Piece(block, text, len(body), at, at + len(source), whole=True, is_table=True)
