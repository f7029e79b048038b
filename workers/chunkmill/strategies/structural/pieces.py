"""Turns blocks into pieces that each fit in a chunk, with the boundary before each.

Nearly every block is one piece, and is tokenized just once.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from chunkmill.model.blocks import Block, BlockKind
from chunkmill.strategies.structural.boundaries import CELLS, CODE, PROSE, Boundary, Divider
from chunkmill.strategies.structural.contexts import Context, Contexts
from chunkmill.strategies.structural.sizes import Sizes
from chunkmill.text.budgets import Ruler
from chunkmill.text.sections import Sections, Step
from chunkmill.text.sentences import ends_sentence
from chunkmill.text.tables import table_layout

# Trimming a text can add tokens to it. Within this many of the budget, it is counted as it will stand.
MARGIN = 16
_PARTS_AT_ONCE = 512
_HEADER_CHARS = 4096
_LEADING_BLANK_LINES = re.compile(r"(?:[^\S\n]*+\n)++")
_INTERRUPTIONS = frozenset({BlockKind.SEPARATOR, BlockKind.PAGE_BREAK, BlockKind.FOOTNOTE, BlockKind.BLANK})


@dataclass(slots=True)
class Piece:
    text: str
    tokens: int
    boundary: Boundary
    """The boundary before it."""
    path: tuple[str, ...]
    block: Block
    offset: int = 0
    """Where it starts in its block."""
    whole: bool = True
    """It is an ordinary block, whose count adds up with its neighbours'."""
    header: str | None = None
    """In a divided table, its header row, which may be empty."""


def trimmed(text: str, block: Block, offset: int) -> tuple[int, str]:
    """Text that starts at `offset` of a block, as a chunk's content, after how many characters it skips.

    A line keeps its indentation.
    """
    if offset and block.text[offset - 1] != "\n":
        skipped = len(text) - len(text.lstrip())
    else:
        blank = _LEADING_BLANK_LINES.match(text)
        skipped = blank.end() if blank else 0
    return skipped, text[skipped:].rstrip()


class Piecer:
    """Holds one document's open sections, and the headings that still wait for their text."""

    def __init__(self, sizes: Sizes, ruler: Ruler, contexts: Contexts) -> None:
        self._sizes, self._ruler, self._contexts = sizes, ruler, contexts
        self._sections = Sections()
        self._lead = ""
        self._lead_tokens = 0

    def pieces(self, batches: Iterable[list[Block]]) -> Iterator[list[Piece]]:
        """The pieces in order, a bounded number at a time."""
        sizes, sections = self._sizes, self._sections
        small = self._contexts.least_room - max(sizes.min_tokens, MARGIN)
        small = min(small, sizes.overlap_tokens or small)
        heading, previous = BlockKind.HEADING, ""
        for batch in batches:
            ready: list[Piece] = []
            texts = [block.text for block in batch]
            for block, text, tokens in zip(batch, texts, self._ruler.count_each(texts), strict=True):
                ordinary = not text[0].isspace() or _has_words_on_first_line(text)
                if not ordinary and text.isspace():
                    ready.append(Piece(text, tokens or 1, self._gap(), sections.path, block, whole=False))
                    continue
                boundary = self._boundary_before(block, previous)
                piece = Piece(text, tokens, boundary, sections.path, block, 0, ordinary)
                if tokens + self._lead_tokens <= small:
                    ready.append(piece)
                else:
                    for part in self._parts_of(piece):
                        ready.append(part)
                        if len(ready) > len(batch) + _PARTS_AT_ONCE:
                            yield ready
                            ready = []
                if block.kind is not heading:
                    self._lead, self._lead_tokens = "", 0
                elif self._lead_tokens <= sizes.max_tokens:
                    self._lead += text
                    self._lead_tokens += tokens
                previous = text
            yield ready

    def _boundary_before(self, block: Block, previous: str) -> Boundary:
        step = self._sections.feed(block)
        if step is not Step.CONTINUE:
            return Boundary.HEADING if step is Step.OPEN else self._gap()
        if block.kind in _INTERRUPTIONS or (block.continues and not block.depth):
            return Boundary.PASSAGE if ends_sentence(previous) else Boundary.LINE
        if not block.continues:
            return Boundary.BLOCK
        return (
            Boundary.ITEM if block.depth == 1 and block.kind is BlockKind.LIST_ITEM else Boundary.NESTED_ITEM
        )

    def _gap(self) -> Boundary:
        return Boundary.AFTER_HEADING if self._lead else Boundary.LINE

    def _parts_of(self, piece: Piece) -> Iterator[Piece]:
        block, context = piece.block, self._contexts.of(piece.path)
        # Headings that fill a chunk by themselves cannot be kept with their text.
        lead = self._lead if self._lead_tokens < context.room - 1 else ""
        dividers: tuple[Divider, ...] = PROSE
        if block.kind is BlockKind.CODE:
            dividers = CODE
        elif block.kind is BlockKind.HEADING:
            dividers, lead = tuple(divider._replace(boundary=Boundary.AFTER_HEADING) for divider in CELLS), ""
        elif block.kind is BlockKind.TABLE:
            dividers = ()
            if not self._fits(piece, lead, context):
                layout = table_layout(block.text, block.form)
                piece.header = layout.header[:_HEADER_CHARS].strip()
                context = self._contexts.of(piece.path, piece.header)
                dividers = (Divider(Boundary.ROW, lambda _: layout.row_starts[1:]), *CELLS)
        return self._divided(piece, dividers, lead, context)

    def _divided(
        self, piece: Piece, dividers: tuple[Divider, ...], lead: str, context: Context
    ) -> Iterator[Piece]:
        if piece.text.isspace():
            piece.tokens = piece.tokens or 1
            yield piece
        elif dividers and self._must_divide(piece, dividers[0], lead, context):
            for part in self._parts(piece, dividers[0]):
                yield from self._divided(part, dividers[1:], lead, context)
                lead = lead if part.text.isspace() else ""
        elif piece.tokens + (self._lead_tokens if lead else 0) > context.room:
            # It fits only without the white space after it.
            yield from self._parts(piece, Divider(Boundary.WORD, lambda text: [len(text.rstrip())]))
        else:
            yield piece

    def _must_divide(self, piece: Piece, divider: Divider, lead: str, context: Context) -> bool:
        sizes = self._sizes
        lead_tokens = self._lead_tokens if lead else 0
        if divider.eager and piece.tokens + lead_tokens > context.room - sizes.min_tokens:
            return True
        if 0 < sizes.overlap_tokens < piece.tokens and divider in PROSE and divider.boundary >= Boundary.WORD:
            return piece.block.kind not in (BlockKind.TABLE, BlockKind.CODE) or not self._fits(
                piece, lead, context
            )
        return not self._fits(piece, lead, context)

    def _fits(self, piece: Piece, lead: str, context: Context) -> bool:
        """Whether it can be a chunk, below the headings in `lead`."""
        spare = context.room - piece.tokens - (self._lead_tokens if lead else 0)
        if spare >= MARGIN:
            return True
        _, content = trimmed(piece.text, piece.block, piece.offset)
        if spare < -MARGIN and len(piece.text) - len(content) < MARGIN // 4:
            return False
        content = lead + piece.text.rstrip() if lead else content
        return self._ruler.count(context.prefix + content) <= self._contexts.none.room

    def _parts(self, piece: Piece, divider: Divider) -> Iterator[Piece]:
        text, boundary = piece.text, piece.boundary
        inner = (offset for offset in divider.find(text) if 0 < offset < len(text))
        spans = pairwise(chain([0], inner, [len(text)]))
        while some := list(islice(spans, _PARTS_AT_ONCE)):
            if some[0] == (0, len(text)):
                yield piece
                return
            texts = [text[start:end] for start, end in some]
            for (start, _), part, tokens in zip(some, texts, self._ruler.count_each(texts), strict=True):
                offset = piece.offset + start
                yield Piece(part, tokens, boundary, piece.path, piece.block, offset, False, piece.header)
                if boundary is not Boundary.AFTER_HEADING or not part.isspace():
                    boundary = divider.boundary


def _has_words_on_first_line(text: str) -> bool:
    return bool(text[: text.find("\n") + 1 or None].strip())
