"""Where a paragraph ends, with or without a blank line."""

import re

from chunkmill.readers.plain.marks import ends_sentence, opening
from chunkmill.readers.plain.titles import is_title
from chunkmill.readers.plain.window import Window

WIDEST_WRAP = 180
"""Nobody wraps text this wide, so a longer line is a paragraph."""
MOST_LINES = 400
"""A longer run, such as a log, goes on in another block."""
PROSE_LINE = 45
"""A line this long is running text, not a label or a name."""
FULL = 0.92
"""Lines set in a proportional font hold unequal numbers of characters; this share of the longest is full."""

_LONGEST_WORD = 15
_SPACED_PARAGRAPH_LINES = 25
_ends_clause = re.compile(r"[;,](?: and| or)?$").search


def paragraph_end(window: Window, start: int, stop: int, *, spaced: bool, item: bool = False) -> int:
    """The line after the paragraph or list item that begins at `start`, and at most `stop`.

    `spaced` says that blank lines have been separating the paragraphs.
    """
    lines = window.lines
    last = lines[start]
    stop = min(stop, start + MOST_LINES)
    for index in range(start + 1, stop):
        line = lines[index]
        if len(last) > WIDEST_WRAP:
            return index
        if not line:
            if index + 1 < stop and _wraps_over_blank(last, lines[index + 1]):
                continue
            return index
        # Most lines begin in lower case in the middle of a sentence, and need no closer look.
        if (item or not line[0].islower() or last[-1] in ".:;") and (
            _opens_with_mark(window, start, index, stop, item)
            or _opens_unmarked(window, start, index, stop, spaced)
        ):
            return index
        last = line
    return stop


def runs_on(last: str, line: str, *, over_page: bool) -> bool:
    """The sentence that the line `last` leaves open goes on in `line`, the first of a later block."""
    if not last or ends_sentence(last) or last[-1] == ";":
        return False
    if line[0].islower():
        return True
    return over_page and len(last) >= PROSE_LINE and not is_title(last)


def is_short(lines: list[str], index: int, width: int, share: float = FULL) -> bool:
    """The next line's first word would have fitted on this one, so the break was the writer's."""
    word = lines[index + 1].find(" ", 0, _LONGEST_WORD)
    return len(lines[index]) + 1 + (word if word > 0 else _LONGEST_WORD // 2) < width * share


def _wraps_over_blank(last: str, line: str) -> bool:
    """Text taken from a PDF has stray blank lines in the middle of sentences."""
    return (
        line[:1].islower()
        and len(last) >= PROSE_LINE
        and runs_on(last, line, over_page=False)
        and not opening(line)
    )


def _width(lines: list[str], start: int, index: int, stop: int) -> int:
    return max(map(len, lines[max(start, index - 4) : min(stop, index + 3)]))


def _opens_with_mark(window: Window, start: int, index: int, stop: int, item: bool) -> bool:
    lines = window.lines
    if not (mark := opening(lines[index])):
        return False
    last = lines[index - 1]
    if mark.lastgroup not in ("dash", "label") or mark[0] == "*":
        # A lone asterisk inside a sentence is a raised footnote mark on a line of its own.
        return lines[index] != "*"
    # A dash or a number may also begin a line because the sentence happened to wrap there.
    if ends_sentence(last) or (item and (_ends_clause(last) or _same_mark(lines[start], mark))):
        return True
    return is_short(lines, index - 1, _width(lines, start, index, stop), 0.8)


def _same_mark(first: str, mark: re.Match[str]) -> bool:
    """`mark` is the one that would follow the mark of `first`, going by its shape."""
    earlier = opening(first)
    return earlier is not None and earlier.lastgroup == mark.lastgroup and earlier[0][-1] == mark[0][-1]


def _opens_unmarked(window: Window, start: int, index: int, stop: int, spaced: bool) -> bool:
    lines = window.lines
    last, line = lines[index - 1], lines[index]
    if line[0].islower():
        return False
    if len(line) > WIDEST_WRAP:
        return True
    if not ends_sentence(last):
        return len(last) < len(lines[index + 1]) and _is_heading_between(
            lines, index, len(lines[index + 1]) * 0.7
        )
    if window.indent(index) > window.indent(index - 1) + 1 and not opening(last):
        return True
    width = _width(lines, start, index, stop)
    if _is_heading_between(lines, index, width):
        return True
    if spaced and "" in lines[index : min(index + _SPACED_PARAGRAPH_LINES, window.count)]:
        return False
    return is_short(lines, index - 1, width) or (index == start + 1 and ends_sentence(line))


def _is_heading_between(lines: list[str], index: int, longest_above: float) -> bool:
    """A title stands at `index`, with a new sentence or an underline below it."""
    line, below = lines[index], lines[index + 1]
    if len(lines[index - 1]) > longest_above or not below or below[0].islower():
        return False
    return (is_short(lines, index, len(below)) or below.startswith(("===", "---"))) and is_title(line)
