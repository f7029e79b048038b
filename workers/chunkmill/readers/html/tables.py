"""Tells tables of data from tables that only lay a page out, and reads the former."""

from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborNode

from chunkmill.model.blocks import Table
from chunkmill.readers.html.inline import one_line
from chunkmill.readers.html.tree import is_furniture
from chunkmill.text.tables import parse_table
from chunkmill.text.tables.plain.lines import CURRENCIES

_LONGEST_CELL = 1000
_CURRENCIES = frozenset(CURRENCIES)
_CLOSERS = frozenset({")", "%", ")%", "%)"})


def is_data(table: LexborNode) -> bool:
    if table.attributes.get("role") in ("presentation", "none"):
        return False
    rows = [cells for row in _rows(table) if (cells := _cells(row))]
    if max(map(len, rows), default=0) < 2:
        return False
    cells = [cell for row in rows for cell in row]
    if any(cell.tag == "th" for cell in cells):
        return not table.css_first("td h1, td h2, td h3")
    if len(rows) < 2 or table.css_first("td table, td pre, td :is(h1, h2, h3, h4, h5, h6)"):
        return False
    return all(len(cell.text(strip=True)) <= _LONGEST_CELL for cell in cells)


def read_table(table: LexborNode) -> Table:
    """A merged cell's text stands once. Columns that are empty throughout, which only make space, go."""
    # Spans and header rows mean the same as in a table inside Markdown, so that parser is given a bare copy.
    bare = "".join(f"<tr>{''.join(map(_bare_cell, _cells(row)))}</tr>" for row in _rows(table))
    parsed = parse_table(f"<table>{bare}</table>", "html")
    grid, names = [parsed.columns, *parsed.rows], parsed.columns
    _join_signs(names, parsed.rows)
    kept = [
        place
        for place, name in enumerate(names)
        if any(row[place] for row in parsed.rows) or name not in ("", *names[max(place - 1, 0) : place])
    ]
    columns, *rows = ([row[place] for place in kept] for row in grid)
    caption = " ".join(one_line(child) for child in table.iter() if child.tag == "caption")
    return Table(columns, rows, caption)


def _join_signs(names: list[str], rows: list[list[str]]) -> None:
    """Accounts give `$` and `)` cells of their own, to align the digits."""
    emptied = set()
    for row in rows:
        for place in reversed(range(1, len(row))):
            left, right = row[place - 1 : place + 1]
            # Under a name of its own, as in a column of units, a sign is a value.
            is_named = names[place] not in ("", names[place - 1])
            is_sign = (left in _CURRENCIES and _has_digit(right)) or (right in _CLOSERS and _has_digit(left))
            if is_sign and not is_named:
                row[place - 1 : place + 1] = left + right, ""
                emptied.add(place)
    # A figure with no sign stands in the column that the others have just left.
    for place in {place for place in emptied if any(row[place - 1][:1] in _CURRENCIES for row in rows)}:
        for row in rows:
            if not row[place - 1]:
                row[place - 1 : place + 1] = row[place], ""


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _rows(table: LexborNode) -> Iterator[LexborNode]:
    """In the order shown, which is not always the order written."""
    for tag in ("thead", "tbody", "tfoot"):
        for part in table.iter():
            if part.tag == tag and not is_furniture(part):
                yield from (row for row in part.iter() if row.tag == "tr" and not is_furniture(row))


def _cells(row: LexborNode) -> list[LexborNode]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th") and not is_furniture(cell)]


def _bare_cell(cell: LexborNode) -> str:
    row = cell.parent
    tag = "th" if row and row.parent and row.parent.tag == "thead" else cell.tag
    spans = "".join(
        f" {name}={count}"
        for name in ("colspan", "rowspan")
        if (count := (cell.attributes.get(name) or "").strip()).isdigit()
    )
    return f"<{tag}{spans}>{escape(one_line(cell))}</{tag}>"
