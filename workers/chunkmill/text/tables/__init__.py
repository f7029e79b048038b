"""Tables as cells, and where their rows begin. `form` is that of the table's block."""

from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any

from chunkmill.model.blocks import Table

# For each form: its parser and its layout.
FORMS = {
    "pipe": ("pipe:parse_pipe", "pipe:pipe_layout"),
    "html": ("html:parse_html", "html:html_layout"),
    "plain": ("plain:parse_plain", "plain:plain_layout"),
}


@dataclass(frozen=True, slots=True)
class TableLayout:
    header: str
    """The header as text, to stand before a part of the table; empty if it has none."""
    row_starts: list[int]
    """The offset of each body row in the table's text."""


def parse_table(text: str, form: str) -> Table:
    table: Table = _load(FORMS[form][0])(text)
    return table


def table_layout(text: str, form: str) -> TableLayout:
    return TableLayout(*_load(FORMS[form][1])(text))


@cache
def _load(name: str) -> Any:
    return resolve_name(f"{__name__}.{name}")
