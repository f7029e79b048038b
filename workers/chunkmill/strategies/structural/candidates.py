"""A run of pieces, measured exactly as the chunk that it would make."""

from functools import reduce
from typing import NamedTuple

from chunkmill.model.blocks import BlockKind
from chunkmill.strategies.structural.contexts import Context, Contexts
from chunkmill.strategies.structural.pieces import Piece, trimmed
from chunkmill.text.budgets import Ruler
from chunkmill.text.sections import shared_path


class Candidate(NamedTuple):
    pieces: list[Piece]
    repeated: int
    """How many of the pieces are overlap."""
    content: str
    offset: int
    """Where the content starts in the first piece's block."""
    tokens: int
    """The content's length, in the budget's tokenizer."""
    path: tuple[str, ...]
    header: str
    context: Context
    end: int
    """The `Boundary` after it."""
    fits: bool


def measure(
    pieces: list[Piece], repeated: int, tokens: int, end: int, ruler: Ruler, contexts: Contexts
) -> Candidate:
    """`tokens` is the sum over the pieces."""
    first, last = pieces[0], pieces[-1]
    text = "".join([piece.text for piece in pieces])
    path = first.path if first.path is last.path else _body_path(pieces)
    parts = [piece for piece in pieces if not piece.whole]
    if ruler.is_cl100k and not parts:
        skipped, content, header = 0, text.rstrip(), ""
        tokens += ruler.count(last.text.rstrip()) - last.tokens
    else:
        skipped, content = trimmed(text, first.block, first.offset)
        header = next((part.header for part in parts if part.header), "")
        tokens = ruler.count(content)
    context = contexts.of(path, header)
    if ruler.is_cl100k:
        fits = tokens <= context.room
    else:
        fits = ruler.count(context.prefix + content) <= contexts.none.room
    return Candidate(
        pieces, repeated, content, first.offset + skipped, tokens, path, header, context, end, fits
    )


def _body_path(pieces: list[Piece]) -> tuple[str, ...]:
    """The deepest path shared by all the text under headings, or by the headings if there is nothing else."""
    heading = BlockKind.HEADING
    body = {piece.path for piece in pieces if piece.block.kind is not heading and not piece.text.isspace()}
    return reduce(shared_path, body or {piece.path for piece in pieces})
