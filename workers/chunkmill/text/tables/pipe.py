"""Pipe tables. Inside a quote or a list, their lines carry its marks."""

import re

from chunkmill.model.blocks import Table

MARGIN = re.compile(r"(?:[\s>]*+(?:[-+*]|[0-9]{1,9}[.)])(?=\s)){0,200}[\s>]*+")
BORDER = re.compile(r"(?<!\\)\|")
DELIMITER_CELL = re.compile(r":?-++:?")
ROW_START = re.compile(r"\n(?=[^\S\n]*+(?:>[^\S\n]*+){0,200}[^\s>])")
LONG_RULE = re.compile(r"-{4,}")
PADDED_CELLS = 1_000_000
"""Past this many cells added to fill short rows, a table is too ragged to be worth giving as cells."""


def heads_table(header: str, delimiter: str) -> bool:
    """Whether these two lines open a table. `delimiter` comes without its margin."""
    if "|" not in header or len(delimiter) < 2 or delimiter.startswith("- "):
        return False
    rules = _cells(delimiter)
    return all(map(DELIMITER_CELL.fullmatch, rules)) and 0 < len(rules) == len(
        _cells(_split_margin(header)[1])
    )


def parse_pipe(text: str) -> Table:
    lines = [row for line in text.split("\n") if (row := _split_margin(line)[1])]
    columns, *rows = [
        [cell.replace("\\|", "|") for cell in _cells(row)] for row in lines[:1] + lines[2:]
    ] or [[]]
    return squared(columns, rows)


def squared(columns: list[str], rows: list[list[str]], caption: str = "") -> Table:
    """Widen the header and the short rows, rather than lose the cells of a long one."""
    width = max(map(len, [columns, *rows]))
    if width * len(rows) - sum(map(len, rows)) > PADDED_CELLS:
        columns, rows, width = [" | ".join(columns)], [[" | ".join(row)] for row in rows], 1
    columns, *rows = [row + [""] * (width - len(row)) for row in [columns, *rows]]
    return Table(columns, rows, caption)


def pipe_layout(text: str) -> tuple[str, list[int]]:
    starts = [found.end() for found in ROW_START.finditer(text)]
    header = _split_margin(text[: starts[0]] if starts else text)[1]
    return _unpadded(header), starts[1:]


def compress_pipe(text: str) -> str:
    """The same table without the spaces and dashes that only align it."""
    lines = []
    for number, line in enumerate(text.split("\n")):
        margin, row = _split_margin(line)
        lines.append(margin + _unpadded(LONG_RULE.sub("---", row) if number == 1 else row))
    return "\n".join(lines)


def _unpadded(row: str) -> str:
    return " | ".join([cell.strip() for cell in BORDER.split(row)]).strip()


def _split_margin(line: str) -> tuple[str, str]:
    found = MARGIN.match(line)
    at = found.end() if found else 0
    return line[:at], line[at:].rstrip()


def _cells(row: str) -> list[str]:
    cells = BORDER.split(row) if "\\" in row else row.split("|")
    return [cell.strip() for cell in cells[not cells[0] : len(cells) - (not cells[-1])]]
