"""Finds the lines that belong to tables: first the rows, then the header above them."""

import re
from collections.abc import Iterator

from chunkmill.readers.plain.marks import ends_sentence, is_page_break, opening
from chunkmill.readers.plain.paragraphs import PROSE_LINE
from chunkmill.readers.plain.titles import is_capitalised
from chunkmill.text.tables.plain.lines import (
    CURRENCIES,
    GAP,
    UNITS,
    WIDEST_ROW,
    has_leader,
    has_long_leader,
    is_figure,
    is_rule,
    names_columns,
    trailing_figures,
)

# Each row is some evidence of a table, and a run of rows needs ENOUGH.
ENOUGH = 4
SURE, LIKELY, POSSIBLE = 4, 2, 1

_ROW_ENDS = frozenset("0123456789)%*-–—¢x…")
_FARTHEST_ROW = 12
_MOST_LABEL_LINES = 4
_MOST_HEADER_LINES = 50
_FEWEST_ALIGNED = 3
_has_clock_time = re.compile(r"\d:\d\d:\d\d").search
_CELL = re.compile(r"\S+(?: \S+)*")


def find_tables(lines: list[str], text: str) -> dict[int, int]:
    """From the first line of each table to the line after its last. `text` is what the lines came from."""
    rows = _figure_rows(lines)
    for index in _grid_rows(lines, text):
        rows[index] = max(rows.get(index, 0), LIKELY)
    tables = {}
    floor = 0
    for first, last in _runs(lines, rows):
        start = _header_start(lines, first, floor)
        tables[start] = floor = _closing_rules_end(lines, last + 1)
    return tables


def _figure_rows(lines: list[str]) -> dict[int, int]:
    candidates = [
        index
        for index, line in enumerate(lines)
        if line and (line[-1] in _ROW_ENDS or (line[-1] == "." and has_long_leader(line)))
    ]
    return {index: weight for index in candidates if (weight := _weight(lines[index]))}


def _weight(line: str) -> int:
    if len(line) > WIDEST_ROW:
        return 0
    if has_long_leader(line):
        if line[-1] in ".…":
            return POSSIBLE if line.strip(". …") else 0
        return SURE
    figures = trailing_figures(line)
    if not figures or names_columns(line) or is_rule(line) or _has_clock_time(line):
        return 0
    if figures > 1 or has_leader(line):
        return LIKELY
    words = line.split()
    if (
        len(words) > 2
        and is_figure(words[0])
        and 3 * sum(1 for word in words if is_figure(word)) > len(words)
    ):
        return LIKELY
    is_brief = len(" ".join(words)) < PROSE_LINE - 5
    return POSSIBLE if is_brief and (not opening(line) or line[0] in CURRENCIES) else 0


def _grid_rows(lines: list[str], text: str) -> Iterator[int]:
    """Rows of any words that bars, tabs or spaces set in the same columns as their neighbours."""
    if "|" not in text and "\t" not in text and "  " not in text:
        return
    run: list[int] = []
    above: list[tuple[int, int]] = []
    spaced = [index for index, line in enumerate(lines) if "  " in line or "\t" in line or "|" in line]
    for index in spaced:
        line = lines[index]
        if is_rule(line):
            continue
        cells = _cells(line)
        adjacent = run and (index == run[-1] + 1 or (index == run[-1] + 2 and is_rule(lines[index - 1])))
        if not (adjacent and _line_up(above, cells)):
            yield from _unless_prose(lines, run)
            run = []
        run.append(index)
        above = cells
    yield from _unless_prose(lines, run)


def _cells(line: str) -> list[tuple[int, int]]:
    """Where each cell starts and ends. Cells between bars or tabs line up by their count alone."""
    if len(line) > WIDEST_ROW:
        return []
    if count := line.count("\t") or line.count(" | ") or (line[0] == "|" and line.count("|")):
        return [(0, 0)] * (count + 1)
    return [cell.span() for cell in _CELL.finditer(line)]


def _line_up(above: list[tuple[int, int]], cells: list[tuple[int, int]]) -> bool:
    if len(cells) != len(above) or len(cells) < 2:
        return False
    return all(a[0] == b[0] or a[1] == b[1] for a, b in zip(above, cells, strict=True))


def _unless_prose(lines: list[str], run: list[int]) -> list[int]:
    """List items, `Name: value` fields, log lines and sentences two spaces apart line up too."""
    if len(run) < _FEWEST_ALIGNED:
        return []
    for index in run[:_FEWEST_ALIGNED]:
        cells = GAP.split(lines[index])
        if _has_clock_time(lines[index]) or (
            len(cells) == 2 and (opening(lines[index]) or ends_sentence(cells[0]))
        ):
            return []
    return run


def _runs(lines: list[str], rows: dict[int, int]) -> Iterator[tuple[int, int]]:
    """The first and last row of each run that holds enough evidence."""
    first = last = -_FARTHEST_ROW - 1
    evidence = 0
    for index in sorted(rows):
        if index > last + 1 and not _bridges(lines, last, index, rows, evidence):
            if evidence >= ENOUGH:
                yield first, last
            first, evidence = index, 0
        last = index
        # A blank to fill in on a form also ends in dots, so such a line joins a table but proves nothing.
        evidence += 0 if lines[index][-1] in ".…" and rows[index] == POSSIBLE else rows[index]
    if evidence >= ENOUGH:
        yield first, last


def _bridges(lines: list[str], last: int, index: int, rows: dict[int, int], evidence: int) -> bool:
    """Only labels and rules stand between two rows."""
    if index - last > _FARTHEST_ROW:
        return False
    between = [line for line in lines[last + 1 : index] if line and not is_rule(line)]
    # Two lines that merely end in a number are no reason to take in the text between them.
    if (
        rows[last] == rows[index] == POSSIBLE
        and evidence < ENOUGH
        and " " in lines[index].lstrip(CURRENCIES + " ")
    ):
        return not between
    labels = [line for line in between if not is_figure(line)]
    if len(labels) > _MOST_LABEL_LINES:
        return False
    if evidence >= ENOUGH and any(names_columns(line) or UNITS.search(line) for line in labels):
        return False
    wrapped = (
        len(labels) == 1 and rows[index] == SURE and not ends_sentence(labels[0]) and not opening(labels[0])
    )
    return wrapped or all(map(_is_label, labels))


def _is_label(line: str) -> bool:
    """It could be a column's name, a caption or part of a row's label."""
    if len(line) > WIDEST_ROW:
        return False
    if (mark := opening(line)) and (mark.lastgroup != "label" or not line.startswith("(1) ")):
        return False
    words = line.split()
    if ends_sentence(line):
        return has_leader(line) or (len(words) <= 5 and not line[0].islower() and is_capitalised(line))
    return sum(map(len, words)) + len(words) <= PROSE_LINE or is_capitalised(UNITS.sub("", line))


def _header_start(lines: list[str], first: int, floor: int) -> int:
    start, blanks = first, 0
    for index in range(first - 1, max(floor, first - _MOST_HEADER_LINES) - 1, -1):
        line = lines[index]
        blanks = 0 if line else blanks + 1
        if blanks > 2 or is_page_break(line):
            break
        if not line:
            continue
        if not (is_rule(line) or _is_label(line)):
            if index + 1 == start < first and not ends_sentence(line) and ends_sentence(lines[start]):
                # What looked like a label is the last line of the paragraph above.
                return next(at for at in range(start + 1, first + 1) if lines[at])
            break
        start = index
    return start


def _closing_rules_end(lines: list[str], end: int) -> int:
    """Rules under a total belong to the table, also where each stands as a paragraph of its own."""
    while True:
        if is_rule(lines[end]):
            end += 1
        elif not lines[end] and lines[end + 1][:1] in ("=", "_") and is_rule(lines[end + 1]):
            end += 2
        else:
            return end
