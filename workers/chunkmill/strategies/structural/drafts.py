"""Writes each chosen candidate down: its span, its record and the reasons for its shape."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

from chunkmill.model.blocks import Block, BlockKind
from chunkmill.model.chunks import Draft
from chunkmill.model.events import Decision, Span, trusted
from chunkmill.strategies.structural import decisions
from chunkmill.strategies.structural.boundaries import Boundary
from chunkmill.strategies.structural.candidates import Candidate
from chunkmill.strategies.structural.pieces import Part, Pieces
from chunkmill.strategies.structural.sizes import Sizes
from chunkmill.text.budgets import Ruler
from chunkmill.text.tables import parse_table
from chunkmill.text.tokens import count_tokens

_HEADING, _TABLE = BlockKind.HEADING, BlockKind.TABLE
_AT_HEADING, _AT_DOCUMENT, _AT_ROW = Boundary.HEADING, Boundary.DOCUMENT, Boundary.ROW


def drafts(candidates: Iterable[Candidate], pieces: Pieces, sizes: Sizes, ruler: Ruler) -> Iterator[Draft]:
    before: int = _AT_DOCUMENT
    covered = 0
    for candidate in candidates:
        span, after = _span(candidate, pieces), _boundary_after(candidate.cut, pieces)
        reasons = [decisions.STARTS[before], *_remarks(candidate, pieces), decisions.ENDS[after]]
        if span.start < covered:
            reasons.insert(1, decisions.OVERLAP)
        if candidate.tokens < sizes.min_tokens and after != _AT_DOCUMENT:
            reasons.insert(-1, decisions.KEEP_NEXT_WHOLE)
        record = {"content": candidate.content, "metadata": _structure(candidate, pieces, span.start)}
        tokens = candidate.tokens if ruler.is_cl100k else count_tokens(candidate.content)
        yield Draft(record, list(candidate.path), candidate.context.text, span, tokens, reasons)
        before, covered = after, span.end


def _span(candidate: Candidate, pieces: Pieces) -> Span:
    first, last = pieces.blocks[candidate.first], pieces.blocks[candidate.cut - 1]
    start, line = first.start + candidate.margin, first.line
    if candidate.margin:
        line += first.text.count("\n", 0, candidate.margin)
    end = start + len(candidate.content)
    if end > last.start:
        end_line = last.line + last.text.count("\n", 0, end - last.start)
    else:
        end_line = line + candidate.content.count("\n")
    return trusted(Span, {"start": start, "end": end, "start_line": line, "end_line": end_line})


def _boundary_after(cut: int, pieces: Pieces) -> int:
    # White space that did not fit may stand between the chunk and the boundary that really ends it.
    if cut < len(pieces.blocks) and pieces.blocks[cut].text.isspace():
        return max(pieces.boundaries[cut : cut + 2])
    return pieces.boundaries[cut]


def _remarks(candidate: Candidate, pieces: Pieces) -> list[Decision]:
    remarks = []
    if pieces.boundaries.find(_AT_HEADING, candidate.first + 1, candidate.cut) >= 0:
        remarks.append(decisions.MERGE_FORWARD)
    if candidate.header:
        remarks.append(decisions.REPEAT_HEADER)
    if candidate.context.shortened:
        remarks.append(decisions.SHORTEN_CONTEXT)
    return remarks


def _structure(candidate: Candidate, pieces: Pieces, start: int) -> dict[str, Any]:
    """What only the blocks can tell the enrich stage."""
    sections: list[list[str]] = []
    tables: list[dict[str, Any]] = []
    first, cut = candidate.first, candidate.cut
    for at in compress(range(first, cut), pieces.roles[first:cut]):
        block = pieces.blocks[at]
        carries_on = block.continues and isinstance(block, Part)
        if block.kind is _HEADING and not carries_on:
            sections.append(list(pieces.paths[at]))
        elif block.kind is _TABLE and not block.text.isspace():
            if not (carries_on and tables):
                tables.append(_mention(block, max(0, block.start - start)))
            tables[-1]["end"] = block.start + len(block.text.rstrip()) - start
            if not tables[-1]["whole"]:
                tables[-1]["row_count"] += pieces.boundaries[at] == _AT_ROW or not carries_on
    return {"sections": sections, "tables": tables}


def _mention(block: Block, start: int) -> dict[str, Any]:
    mention = {"form": block.form, "start": start, "end": start, "whole": True}
    if not isinstance(block, Part) or block.header is None:
        return mention
    # Every layout but the plain one gives its header as a pipe row.
    columns = [] if block.form == "plain" else parse_table(block.header, "pipe").columns
    return mention | {"whole": False, "columns": columns, "row_count": 0}
