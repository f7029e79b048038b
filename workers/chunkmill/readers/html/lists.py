"""Numbers the items of a list as a browser does."""

from string import ascii_lowercase

from selectolax.lexbor import LexborNode

from chunkmill.readers.numerals import numeral

_FORMATS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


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
        # Past z, Word and browsers letter differently.
        is_past_z = self._style in ("a", "A") and number > len(ascii_lowercase)
        form = "decimal" if is_past_z else _FORMATS.get(self._style, "decimal")
        return f"{numeral(number, form)}." if self._style else ""


def _number(node: LexborNode, attribute: str, default: int) -> int:
    try:
        return int(node.attributes.get(attribute) or default)
    except ValueError:
        return default
