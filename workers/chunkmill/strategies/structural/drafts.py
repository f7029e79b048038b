"""Writes a chosen candidate down: its span, its record and the reasons for its shape."""

from itertools import groupby
from typing import Any

from chunkmill.model.blocks import Block, BlockKind
from chunkmill.model.chunks import Draft
from chunkmill.model.events import Decision, Span
from chunkmill.strategies.structural.boundaries import Boundary
from chunkmill.strategies.structural.candidates import Candidate
from chunkmill.strategies.structural.pieces import Piece
from chunkmill.strategies.structural.sizes import Sizes
from chunkmill.text.budgets import Ruler
from chunkmill.text.tables import parse_table
from chunkmill.text.tokens import count_tokens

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


class Drafter:
    def __init__(self, sizes: Sizes, ruler: Ruler) -> None:
        self._min = sizes.min_tokens
        self._is_cl100k = ruler.is_cl100k
        self._start: int = Boundary.DOCUMENT
        self._place: tuple[Block | None, int, int] = None, 0, 0
        self._merged = Decision(
            action="MERGE_FORWARD", reason=f"a heading came under the minimum of {self._min} tokens"
        )

    def draft(self, candidate: Candidate) -> Draft:
        block, content = candidate.pieces[0].block, candidate.content
        start = block.start + candidate.offset
        line = self._line_of(block, candidate.offset)
        return Draft(
            {"content": content, "metadata": _structure(candidate, start)},
            list(candidate.path),
            candidate.context.text,
            Span(start=start, end=start + len(content), start_line=line, end_line=line + content.count("\n")),
            candidate.tokens if self._is_cl100k else count_tokens(content),
            self._reasons(candidate),
        )

    def _line_of(self, block: Block, offset: int) -> int:
        """Counts on from the last answer, so that a long block is not counted again for each chunk."""
        if not offset:
            return block.line
        known_block, known, line = self._place
        if known_block is not block:
            known, line = 0, block.line
        line += block.text.count("\n", known, offset)
        self._place = block, offset, line
        return line

    def _reasons(self, candidate: Candidate) -> list[Decision]:
        decisions = [STARTS[self._start]]
        self._start = candidate.end
        if candidate.repeated:
            decisions.append(OVERLAP)
        if Boundary.HEADING in [piece.boundary for piece in candidate.pieces[1:]]:
            decisions.append(self._merged)
        if candidate.header:
            decisions.append(REPEAT_HEADER)
        if candidate.context.shortened:
            decisions.append(SHORTEN_CONTEXT)
        if candidate.tokens < self._min and candidate.end != Boundary.DOCUMENT:
            decisions.append(KEEP_NEXT_WHOLE)
        decisions.append(ENDS[candidate.end])
        return decisions


def _structure(candidate: Candidate, start: int) -> dict[str, Any]:
    """What only the blocks can tell the enrich stage."""
    pieces, heading, table = candidate.pieces, BlockKind.HEADING, BlockKind.TABLE
    sections = [list(piece.path) for piece in pieces if piece.block.kind is heading and not piece.offset]
    tabular = [piece for piece in pieces if piece.block.kind is table and not piece.text.isspace()]
    tables = [_mention(list(parts), start) for _, parts in groupby(tabular, lambda part: part.block.start)]
    return {"sections": sections, "tables": tables}


def _mention(parts: list[Piece], start: int) -> dict[str, Any]:
    first, last, block = parts[0], parts[-1], parts[0].block
    mention = {
        "form": block.form,
        "start": max(0, block.start + first.offset - start),
        "end": block.start + last.offset + len(last.text.rstrip()) - start,
        "whole": first.header is None,
    }
    if first.header is not None:
        # Every layout but the plain one gives its header as a pipe row.
        columns = [] if block.form == "plain" else parse_table(first.header, "pipe").columns
        rows = sum(part.boundary is Boundary.ROW or not part.offset for part in parts)
        mention |= {"columns": columns, "row_count": rows}
    return mention
