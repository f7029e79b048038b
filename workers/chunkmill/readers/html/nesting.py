"""Refuses runaway nesting before the parser sees it, because its time grows with the square of the depth."""

import re
from collections import defaultdict

from chunkmill.model.limits import Limits
from chunkmill.readers.rendition import check_depth

SLACK = 10
"""This count is rough and includes inline tags that old pages never close, so it allows a multiple."""

_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)|<!--")
_RAW_TEXT_ENDS = {name: re.compile(f"(?i)</{name}") for name in ("script", "style", "textarea")} | {
    "": re.compile("-->")
}
_VOID = "area base br col embed hr img input link meta param source track wbr"
VOID = frozenset(_VOID.split())
_SELF_CLOSING = frozenset({"a", "dd", "dt", "li", "option", "p", "td", "th", "tr"})
_SCOPES = ("dl", "ol", "table", "ul")


def check_nesting(markup: str, limits: Limits) -> None:
    if markup.count("<") <= SLACK * limits.nesting_depth:
        return
    stack: list[str] = []
    places: defaultdict[str, list[int]] = defaultdict(list)

    def close(name: str) -> None:
        for _ in range(len(stack) - places[name][-1]):
            places[stack.pop()].pop()

    position = 0
    while tag := _TAG.search(markup, position):
        name, position = (tag[2] or "").lower(), tag.end()
        if tag[1]:
            if places.get(name):
                close(name)
        elif name in _RAW_TEXT_ENDS:
            end = _RAW_TEXT_ENDS[name].search(markup, position)
            position = end.end() if end else len(markup)
        elif name not in VOID:
            own = places[name]
            if own and name in _SELF_CLOSING and all(places[scope][-1:] < own[-1:] for scope in _SCOPES):
                close(name)
            own.append(len(stack))
            stack.append(name)
            check_depth(len(stack) // SLACK, limits)
