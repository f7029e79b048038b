"""Tables written as HTML inside Markdown.

Rows are found by their tags and not by a parser, because a cut needs their offsets in the text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape

from chunkmill.model.blocks import Table
from chunkmill.text.tables.pipe import squared

STRUCTURE = re.compile(r"<(/?)(table|thead|tbody|tr|td|th|caption)(?=[\s/>])([^<>]*+)>", re.I)
TABLE_START = re.compile(r"<(?i:table)[\s>]")
ROW_START = re.compile(r"<(?i:tr)[\s>]")
BREAKING_TAG = re.compile(r"</?(?:br|p|div|li|t[dhr])(?=[\s/>])[^<>]*+>|\n[ >]*+", re.I)
TAG = re.compile(r"</?[A-Za-z][^<>]*+>|<!--[^<>]*+>")
SPAN = re.compile(r"""(col|row)span\s*+=[\s"']*+([0-9]{1,4})""", re.I)
WIDEST = 200
"""Spans reach no further than this column, so that a few tags cannot ask for a huge grid."""


@dataclass(slots=True)
class _Row:
    start: int
    is_header: bool
    cells: list[tuple[str, str]] = field(default_factory=list)
    """The attributes and the inner HTML of each."""


def parse_html(text: str) -> Table:
    caption, head, body = _read(text)
    return squared(_columns(head), list(_grid(body, repeat=False)), caption)


def html_layout(text: str) -> tuple[str, list[int]]:
    # The header lies in the first rows, and unless a table is nested the others need only be found.
    starts = (
        []
        if TABLE_START.search(text, text.find(">") + 1)
        else [row.start() for row in ROW_START.finditer(text)]
    )
    for rows in (2, 8, len(starts)):
        _, head, body = _read(text[: starts[rows]] if rows < len(starts) else text)
        if body and not body[0].is_header:
            break
    columns = _columns(head)
    body_starts = (
        [start for start in starts if start >= body[0].start]
        if body and starts
        else [row.start for row in body]
    )
    header = f"| {' | '.join(columns)} |" if any(columns) else ""
    return header, [_with_margin(text, start) for start in body_starts]


def _read(text: str) -> tuple[str, list[_Row], list[_Row]]:
    """The caption, the header rows and the body rows. A table inside a cell is text of that cell."""
    rows: list[_Row] = []
    caption, in_head = "", False
    tags = list(_own_tags(text))
    for tag, stop in zip(tags, [*(tag.start() for tag in tags[1:]), len(text)], strict=False):
        name = tag[2].lower()
        if name in ("thead", "tbody"):
            in_head = name == "thead" and not tag[1]
        elif tag[1]:
            continue
        elif name == "caption":
            caption = _words(text[tag.end() : stop])
        elif name == "tr":
            rows.append(_Row(tag.start(), is_header=True))
        elif name != "table":
            rows = rows or [_Row(tag.start(), is_header=True)]
            inner = text[tag.end() : stop]
            rows[-1].cells.append((tag[3], inner))
            rows[-1].is_header &= in_head or name == "th" or not inner.strip()
    rows = [row for row in rows if row.cells]
    headers = next((count for count, row in enumerate(rows) if not row.is_header), min(1, len(rows)))
    return caption, rows[:headers], rows[headers:]


def _own_tags(text: str) -> Iterator[re.Match[str]]:
    depth = 0
    for tag in STRUCTURE.finditer(text):
        is_table = tag[2].lower() == "table"
        depth += is_table and not tag[1]
        if depth <= 1:
            yield tag
        depth -= is_table and bool(tag[1])


def _columns(head: list[_Row]) -> list[str]:
    """Each column's name, from all the header rows above it."""
    grid = list(_grid(head, repeat=True))
    names: list[dict[str, None]] = [{} for _ in range(max(map(len, grid), default=0))]
    for row in grid:
        for parts, cell in zip(names, row, strict=False):
            parts[cell] = None
    return [" ".join(filter(None, parts)) for parts in names]


def _grid(rows: list[_Row], *, repeat: bool) -> Iterator[list[str]]:
    """A merged cell's text stands in its first place, or with `repeat` in each of its columns."""
    taken_until: dict[int, int] = {}
    for number, row in enumerate(rows):
        cells: list[str] = []
        for attributes, inner in row.cells:
            while taken_until.get(len(cells), 0) > number:
                cells.append("")
            spans = {axis.lower(): int(count) for axis, count in SPAN.findall(attributes)}
            words, first = _words(inner), len(cells)
            cells.append(words)
            cells += [words if repeat else ""] * (min(spans.get("col", 1), WIDEST - first) - 1)
            if "row" in spans:
                taken_until.update(
                    dict.fromkeys(range(first, min(len(cells), WIDEST)), number + spans["row"])
                )
        yield cells


def _words(inner: str) -> str:
    return " ".join(unescape(TAG.sub("", BREAKING_TAG.sub(" ", inner))).split())


def _with_margin(text: str, start: int) -> int:
    """The start of the line, if only indentation stands before `start`."""
    before = text[max(0, start - 80) : start]
    bare = before.rstrip(" \t>")
    return start - len(before) + len(bare) if bare.endswith("\n") else start
