"""Finds rows of words that bars, tabs or spaces set in the same columns as their neighbours."""

import re
from collections.abc import Iterator

from chunkmill.readers.plain.marks import ends_sentence, has_clock_time, opening
from chunkmill.text.tables.plain.lines import WIDEST_ROW, is_rule

FEWEST_ROWS = 3

_GAP = re.compile(r"\s*\t\s*|\s{2,}")
_later_cell = re.compile(r"  ([^ ]+(?: [^ ]+)*)").search


def grid_rows(lines: list[str], text: str) -> Iterator[int]:
    """`text` is what the lines came from."""
    if "|" not in text and "\t" not in text and "  " not in text:
        return
    run: list[int] = []
    for index, line in enumerate(lines):
        if len(line) > WIDEST_ROW or not ("  " in line or "\t" in line or "|" in line):
            continue
        if not line[0].isalnum() and is_rule(line):
            continue
        if run:
            adjacent = index == run[-1] + 1 or (index == run[-1] + 2 and is_rule(lines[index - 1]))
            if not (adjacent and line_up(lines[run[-1]], line)):
                if len(run) >= FEWEST_ROWS and not _is_prose(lines, run):
                    yield from run
                run = []
        run.append(index)
    if len(run) >= FEWEST_ROWS and not _is_prose(lines, run):
        yield from run


def line_up(above: str, line: str) -> bool:
    """They have as many bars or tabs, or each cell starts or ends in the same column."""
    if "\t" in line:
        return line.count("\t") == above.count("\t")
    if " | " in line or line.startswith("|"):
        return line.count("|") == above.count("|")
    upper, lower = _later_cell(above), _later_cell(line)
    if not upper:
        return False
    while upper and lower and (upper.start(1) == lower.start(1) or upper.end() == lower.end()):
        upper, lower = _later_cell(above, upper.end()), _later_cell(line, lower.end())
    return not upper and not lower


def _is_prose(lines: list[str], run: list[int]) -> bool:
    """List items, `Name: value` fields, log lines, boxed text and sentences two spaces apart line up too."""
    for index in run[:FEWEST_ROWS]:
        line = lines[index]
        cells = _GAP.split(line)
        is_boxed = line[0] == line[-1] and line[0] in "*#"
        if (
            is_boxed
            or has_clock_time(line)
            or (len(cells) == 2 and (opening(line) or ends_sentence(cells[0])))
        ):
            return True
    return False
