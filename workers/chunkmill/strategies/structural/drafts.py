"""Writes each chosen candidate down: its span, its record and the reasons for its shape."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import compress
from typing import Any

from chunkmill.model.blocks import Block
from chunkmill.model.chunks import Draft
from chunkmill.model.events import Span, trusted
from chunkmill.strategies.structural import decisions
from chunkmill.strategies.structural.boundaries import Boundary
from chunkmill.strategies.structural.candidates import Candidate
from chunkmill.strategies.structural.pieces import HEADING, NOT_BODY, PART, TABLE, Part, Pieces, marking
from chunkmill.strategies.structural.sizes import Sizes
from chunkmill.text.budgets import Ruler
from chunkmill.text.tables import parse_table
from chunkmill.text.tokens import count_tokens

_HEADINGS_AND_TABLES = marking(HEADING | TABLE)
_AT_HEADING, _AT_DOCUMENT, _AT_ROW = Boundary.HEADING, Boundary.DOCUMENT, Boundary.ROW


def drafts(batches: Iterable[list[Candidate]], pieces: Pieces, sizes: Sizes, ruler: Ruler) -> Iterator[Draft]:
    before: int = _AT_DOCUMENT
    covered, minimum = 0, sizes.min_tokens
    for candidates in batches:
        spans = [_span(candidate, pieces) for candidate in candidates]
        structures = [
            _structure(candidate, pieces, span.start)
            for candidate, span in zip(candidates, spans, strict=True)
        ]
        for candidate, span, structure in zip(candidates, spans, structures, strict=True):
            after = _boundary_after(candidate.cut, pieces)
            reasons = [decisions.STARTS[before]]
            if span.start < covered:
                reasons.append(decisions.OVERLAP)
            if pieces.boundaries.find(_AT_HEADING, candidate.first + 1, candidate.cut) >= 0:
                reasons.append(decisions.MERGE_FORWARD)
            if candidate.header:
                reasons.append(decisions.REPEAT_HEADER)
            if candidate.context.shortened:
                reasons.append(decisions.SHORTEN_CONTEXT)
            if candidate.tokens < minimum and after != _AT_DOCUMENT:
                reasons.append(decisions.KEEP_NEXT_WHOLE)
            reasons.append(decisions.ENDS[after])
            record = {"content": candidate.content, "metadata": structure}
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
    if cut < len(pieces.texts) and pieces.texts[cut].isspace():
        return max(pieces.boundaries[cut : cut + 2])
    return pieces.boundaries[cut]


def _structure(candidate: Candidate, pieces: Pieces, start: int) -> dict[str, Any]:
    """What only the blocks can tell the enrich stage."""
    sections: list[list[str]] = []
    tables: list[dict[str, Any]] = []
    first, cut = candidate.first, candidate.cut
    marks = pieces.traits[first:cut].translate(_HEADINGS_AND_TABLES)
    if 1 not in marks:
        return {"sections": sections, "tables": tables}
    for at in compress(range(first, cut), marks):
        block, traits = pieces.blocks[at], pieces.traits[at]
        carries_on = traits & PART and block.continues
        if traits & HEADING:
            if not carries_on:
                sections.append(list(pieces.paths[at]))
        elif not traits & NOT_BODY:
            if not (carries_on and tables):
                tables.append(_mention(block, max(0, block.start - start)))
            mention = tables[-1]
            mention["end"] = block.start + len(block.text.rstrip()) - start
            if not mention["whole"]:
                mention["row_count"] += pieces.boundaries[at] == _AT_ROW or not carries_on
    return {"sections": sections, "tables": tables}


def _mention(block: Block, start: int) -> dict[str, Any]:
    mention = {"form": block.form, "start": start, "end": start, "whole": True}
    if not isinstance(block, Part) or block.header is None:
        return mention
    # Every layout but the plain one gives its header as a pipe row.
    columns = [] if block.form == "plain" else list(_columns(block.header))
    return mention | {"whole": False, "columns": columns, "row_count": 0}


@lru_cache(maxsize=1)
def _columns(header: str) -> list[str]:
    """Every part of a table has the same."""
    return parse_table(header, "pipe").columns
