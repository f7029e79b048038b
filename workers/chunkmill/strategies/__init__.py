"""The ways to cut a document. A new strategy is one folder and one line in this table."""

from pkgutil import resolve_name
from typing import Any

from chunkmill.strategies.contract import Strategy

STRATEGIES = {
    "structural": "chunkmill.strategies.structural:Structural",
    "tiered": "chunkmill.strategies.tiered:Tiered",
    "headings": "chunkmill.strategies.headings:Headings",
    "windows": "chunkmill.strategies.windows:Windows",
}


def strategy_class(name: str) -> type[Strategy[Any]]:
    found: type[Strategy[Any]] = resolve_name(STRATEGIES[name])
    return found
