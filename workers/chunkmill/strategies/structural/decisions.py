"""Why a chunk starts and ends where it does."""

from chunkmill.model.events import Decision
from chunkmill.strategies.structural.boundaries import Boundary

_PLACES = {
    Boundary.AFTER_HEADING: "among headings that fill a chunk by themselves",
    Boundary.CHARACTER: "between characters, in a word too long for one chunk",
    Boundary.WORD: "between words",
    Boundary.LINE: "between lines",
    Boundary.SENTENCE: "between sentences",
    Boundary.PASSAGE: "between passages",
    Boundary.NESTED_ITEM: "between the parts of a list item or quote",
    Boundary.ITEM: "between list items",
    Boundary.ROW: "between the rows of a table too large for one chunk",
    Boundary.BLOCK: "between blocks",
}


def _decisions(verb: str, pattern: str, heading: str, document: str) -> dict[int, Decision]:
    reasons = {boundary: pattern.format(place) for boundary, place in _PLACES.items()}
    reasons |= {Boundary.HEADING: heading, Boundary.DOCUMENT: document}
    return {
        boundary: Decision(action=f"{verb}_AT_{boundary.name}".replace("AT_AFTER", "AFTER"), reason=reason)
        for boundary, reason in reasons.items()
    }


# No reason names a position or a neighbour's size, so that an edit elsewhere leaves the record as it is.
STARTS = _decisions("START", "the text is cut {}", "a heading opens a section", "the document starts")
ENDS = _decisions(
    "END", "the strongest boundary in the budget is {}", "a heading follows", "the document ends"
)
OVERLAP = Decision(action="OVERLAP", reason="it opens with the end of the chunk before it")
KEEP_NEXT_WHOLE = Decision(
    action="KEEP_NEXT_WHOLE", reason="under the minimum, because what follows fits in a chunk only by itself"
)
REPEAT_HEADER = Decision(action="REPEAT_HEADER", reason="its table is divided, so the context has the header")
SHORTEN_CONTEXT = Decision(action="SHORTEN_CONTEXT", reason="the context may take a quarter of the budget")
MERGE_FORWARD = Decision(
    action="MERGE_FORWARD", reason="it was under the minimum at a heading, so it goes on"
)
