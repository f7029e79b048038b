"""Splits a section that passes the target size, holding little more than one block of it at a time."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

import regex

from chunkmill.model.events import Decision, Span
from chunkmill.strategies.headings.options import Sizes
from chunkmill.strategies.headings.pieces import Piece
from chunkmill.text.sentences import sentence_starts

HELD_CHARS = 64 * 1024
LINE_END = re.compile(r"\n([^\S\n]*+\n)?")
NOT_BLANK = re.compile(r"\S")
LAST_SPACE = regex.compile(r"(?r)[^\S\xa0]")
GRAPHEME = regex.compile(r"\X")

AT_SECTION_END = Decision(action="END_AT_SECTION", reason="its section ends")
AFTER_TABLE = Decision(action="KEEP_TABLE_WHOLE", reason="a table is never cut, so it passes the hard limit")
AFTER_HEADING = Decision(action="END_AFTER_HEADING", reason="what follows stays whole only in the next part")
AT_HARD_LIMIT = Decision(action="END_AT_HARD_LIMIT", reason="no line ends before the hard limit")


class Break(NamedTuple):
    at: int
    ends_paragraph: bool


class Step(NamedTuple):
    forward: bool
    """Take the first break from the target on; otherwise the last one before it."""
    needs_paragraph: bool
    decision: Decision


# The fifth step, the hard limit, is `_last_resort`.
STEPS = [
    Step(True, True, Decision(action="END_AT_PARAGRAPH", reason="the first paragraph end past the target")),
    Step(True, False, Decision(action="END_AT_LINE", reason="the first line end past the target")),
    Step(False, True, Decision(action="END_AT_PARAGRAPH", reason="the last paragraph end before the target")),
    Step(False, False, Decision(action="END_AT_LINE", reason="the last line end before the target")),
]


@dataclass(frozen=True, slots=True)
class Part:
    content: str
    span: Span
    headings: list[dict[str, Any]]
    tables: list[dict[str, Any]]
    header: str
    """Of the split table in whose later rows it begins."""
    reason: Decision


class Splitter:
    """Takes one section's pieces in order. Offsets are in the text of the pieces that it holds."""

    def __init__(self, sizes: Sizes, line: int) -> None:
        self._target, self._hard = sizes.max_chunk_size, sizes.hard_limit
        self._pieces: list[Piece] = []
        self._added = 0
        self._text = ""
        self._starts: list[int] = []
        self._at = 0
        self._line = line

    def add(self, piece: Piece) -> bool:
        """Whether it now holds so much that `parts` should be called."""
        self._pieces.append(piece)
        self._added += len(piece.text)
        return self._added > HELD_CHARS

    def parts(self, *, last: bool) -> Iterator[Part]:
        """Those that no later piece can change; with `last`, all the rest."""
        self._text = "".join([piece.text for piece in self._pieces])
        self._starts = [0, *accumulate(len(piece.text) for piece in self._pieces[:-1])]
        size = len(self._text.rstrip())
        while self._at < size:
            start = self._next_start()
            if not last and start + self._hard >= self._starts[-1]:
                break
            end, reason = (size, AT_SECTION_END) if size - start <= self._target else self._cut(start, size)
            yield self._part(start, end, reason)
        kept = self._index(self._at)
        self._pieces, self._at, self._added = self._pieces[kept:], self._at - self._starts[kept], 0

    def _next_start(self) -> int:
        """The next character that is not blank, with the indentation of its line."""
        found = NOT_BLANK.search(self._text, self._at)
        assert found
        first = found.start()
        newline = self._text.rfind("\n", self._at, first)
        line_start = newline + 1 if newline >= 0 else first if self._at else 0
        piece = self._pieces[self._index(first)]
        return line_start if piece.whole or first - line_start < self._target // 2 else first

    def _cut(self, start: int, size: int) -> tuple[int, Decision]:
        target = start + self._target
        breaks = list(self._breaks(start, size))
        for step in STEPS:
            for at, ends_paragraph in breaks if step.forward else reversed(breaks):
                if (at >= target) == step.forward and ends_paragraph >= step.needs_paragraph:
                    return at, AT_SECTION_END if at == size else step.decision
        return (size, AT_SECTION_END) if size - start <= self._hard else self._last_resort(start)

    def _breaks(self, start: int, size: int) -> Iterator[Break]:
        """Where a part may end within the hard limit: not in a whole piece, and not just after a heading."""
        limit = start + self._hard
        for index in range(self._index(start), self._index(limit) + 1):
            piece, end = self._pieces[index], self._end(index)
            if not piece.whole:
                for found in LINE_END.finditer(
                    self._text, max(start, self._starts[index]), min(end, limit + 1)
                ):
                    yield Break(found.start(), bool(found[1]))
            if end == size <= limit and piece.whole:
                # A cut inside it moves to its end, which leaves the section in one part.
                yield Break(end, False)
            elif start < end < size and end <= limit and not piece.block.level:
                following = self._pieces[index + 1]
                beside_whole = (piece.whole or following.whole) and following.block is not piece.block
                yield Break(end, beside_whole or piece.text.count("\n", piece.length) > 1)

    def _last_resort(self, start: int) -> tuple[int, Decision]:
        """Nothing but headings stands before the piece that crosses the hard limit."""
        first, limit = self._index(start), start + self._hard
        crossing = next(index for index in range(first, len(self._pieces)) if self._end(index) > limit)
        piece, headings = self._pieces[crossing], crossing - first
        if piece.is_table:
            return (
                (self._end(crossing - 2), AFTER_HEADING)
                if headings > 1
                else (self._end(crossing), AFTER_TABLE)
            )
        if headings and (piece.whole or self._starts[crossing] > start + self._target):
            return self._end(crossing - 1), AFTER_HEADING
        return self._inside_line(start + self._target, limit), AT_HARD_LIMIT

    def _inside_line(self, earliest: int, limit: int) -> int:
        """As late as the limit allows, between sentences, words or at least whole characters."""
        if sentences := sentence_starts(self._text[earliest : limit + 1]):
            return earliest + sentences[-1]
        if space := LAST_SPACE.search(self._text, earliest, limit + 1):
            return space.start()
        # Flags pair up from the start of their run, so the search begins where the part does.
        ends = (found.end() for found in GRAPHEME.finditer(self._text, limit - self._hard, limit + 1))
        return max((end for end in takewhile(limit.__ge__, ends) if end >= earliest), default=limit)

    def _part(self, start: int, end: int, reason: Decision) -> Part:
        content = self._text[start:end].rstrip()
        end = start + len(content)
        first, last = self._index(start), self._index(end - 1)
        line = self._line + self._text.count("\n", self._at, start)
        self._at, self._line = end, line + content.count("\n")
        span = Span(
            start=self._pieces[first].source_start + start - self._starts[first],
            end=self._pieces[last].source_end - (self._end(last) - end),
            start_line=line,
            end_line=self._line,
        )
        headings = [
            {"level": piece.block.level, "title": piece.block.title}
            for index in range(first, last + 1)
            if (piece := self._pieces[index]).block.level and self._end(index) <= end
        ]
        header = self._pieces[first].header
        return Part(content, span, headings, self._tables(first, last, start), header, reason)

    def _tables(self, first: int, last: int, start: int) -> list[dict[str, Any]]:
        """Where each table lies in the content. The rows of a split one count as one."""
        tables: dict[int, dict[str, Any]] = {}
        for index in range(first, last + 1):
            if (piece := self._pieces[index]).is_table:
                opening = {"form": piece.block.form, "start": max(0, self._starts[index] - start)}
                table = tables.setdefault(piece.block.start, opening)
                table.update(end=self._end(index) - start, whole=not piece.is_row)
        return list(tables.values())

    def _index(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def _end(self, index: int) -> int:
        return self._starts[index] + self._pieces[index].length
