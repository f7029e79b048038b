"""Tier 1 must hold all the text that the first pass counted in the letter."""

from collections.abc import Iterable, Iterator

from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.events import Chunk
from chunkmill.strategies.tiered.prose import count_printed
from chunkmill.strategies.tiered.validation.codes import Code, refusal
from chunkmill.strategies.tiered.validation.families import Family


def covering(families: Iterable[Family], expected: int) -> Iterator[Family]:
    """The same families. Page breaks leave gaps too, so only the total can show a loss."""
    printed = end = widest = 0
    last: Chunk | None = None
    suspect: Chunk | None = None
    for family in families:
        last = family.parent
        printed += count_printed(last.content)
        if (gap := last.span.end - end - len(last.content)) > widest:
            widest, suspect = gap, last
        end = last.span.end
        yield family
    if printed == expected:
        return
    what = f"Tier 1 has {printed} printed characters and the letter {expected}"
    if last is None:
        raise DocumentError(ErrorCode.INVALID_CHUNK, f"it breaks rule {Code.INVARIANT} beyond repair: {what}")
    near = suspect if suspect and widest >= expected - printed else last
    raise refusal(near, Code.INVARIANT, f"{what}; the likeliest place is in or beside this chunk")
