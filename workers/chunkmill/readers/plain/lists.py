"""Which marks open list items, and how the items nest."""

import re

_ROMAN = "ivxIVX"


class OpenLists:
    """The lists that are open, outermost first. An item in a new style opens a list inside the last."""

    def __init__(self) -> None:
        self._styles: list[str] = []
        self._last_letter = ""
        self.depth = 0
        self.margin = 0
        """The indentation of the last item."""

    def close(self) -> None:
        self._styles.clear()
        self.depth = 0

    def accepts(self, found: re.Match[str], *, introduced: bool) -> bool:
        """False for an initial (`J. Smith`) or a decimal (`3.5 million`) at the start of a paragraph."""
        mark = found[0]
        if mark[-1] == ".":
            return len(mark) > 2 or not mark.isupper() or mark[0] in "AIVX" or self._follows(mark[0])
        if mark[-1] == ")" or introduced or self.depth or mark.count(".") > 1:
            return True
        return not found.string[found.end() :].lstrip()[0].islower()

    def enter(self, mark: str, indent: int) -> int:
        """Notes an item and returns its depth."""
        style = self._style(mark, indent)
        if style in self._styles:
            del self._styles[self._styles.index(style) :]
        self._styles.append(style)
        self.depth, self.margin = len(self._styles), indent
        return self.depth

    def _style(self, mark: str, indent: int) -> str:
        if len(mark) == 1:
            # The same bullet nests by indentation, which wavers by a column in text taken from a PDF.
            return next(
                (f"{mark}{near}" for near in (indent - 1, indent + 1) if f"{mark}{near}" in self._styles),
                f"{mark}{indent}",
            )
        letters = mark.strip("().")
        if not letters.isalpha():
            return mark.replace(letters, "1") if mark[-1] == ")" else "1" + ".1" * letters.count(".")
        if not letters.strip(_ROMAN) and not self._follows(letters):
            return mark.replace(letters, "i" if letters.islower() else "I")
        self._last_letter = letters
        return mark.replace(letters, "a" if letters.islower() else "A")

    def _follows(self, letters: str) -> bool:
        return len(letters) == len(self._last_letter) == 1 and ord(letters) == ord(self._last_letter) + 1
