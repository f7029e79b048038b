"""Numbers the items of a list as a browser does."""

from selectolax.lexbor import LexborNode

_NUMERALS = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"),
    (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip


class Numbering:
    def __init__(self, node: LexborNode) -> None:
        self._style = (node.attributes.get("type") or "1") if node.tag == "ol" else ""
        self._step = -1 if "reversed" in node.attributes else 1
        first = sum(child.tag == "li" for child in node.iter()) if self._step < 0 else 1
        self._next = _number(node, "start", first)

    def label(self, item: LexborNode) -> str:
        """Such as `3.` or `c.`, and empty for a bullet."""
        number = _number(item, "value", self._next)
        self._next = number + self._step
        if not self._style:
            return ""
        if self._style in ("a", "A") and 0 < number <= 26:
            return f"{chr(ord(self._style) + number - 1)}."
        if self._style in ("i", "I") and 0 < number < 4000:
            return f"{_roman(number).upper() if self._style == 'I' else _roman(number)}."
        return f"{number}."


def _number(node: LexborNode, attribute: str, default: int) -> int:
    try:
        return int(node.attributes.get(attribute) or default)
    except ValueError:
        return default


def _roman(number: int) -> str:
    letters = ""
    for value, numeral in _NUMERALS:
        count, number = divmod(number, value)
        letters += numeral * count
    return letters
