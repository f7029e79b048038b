"""The marks with which a stripped line of plain text can begin or end."""

import re

PAGE_MARK = "\f"
"""Stands for a line that holds only a form feed, or the page number beside one."""

_ROMAN = r"(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})"
_PAGE_BREAK = (
    r"\f|(?i:[\[<{=-][-=\[<{!\s]*+(?:page[ _-]?break|new[ _]?page|page(?: \d{1,5})?)\s*+[-=\]>}/]++"
    r"|page \d{1,5} of \d{1,5})"
)
_SEPARATOR = r"(?:\*\s*+){3,}+|(?:[-=~─━═]\s*+){3,}+|⁂"
# Š and the private-use characters are what symbol fonts leave when a PDF is saved as text.
_BULLET = r"[•·▪◦‣●○■□➢►Š\uf0a7\uf0b7]"
_DASH = r"[-–—+*o]"
LABEL = (
    rf"\d{{1,3}}(?:\.\d{{1,3}}){{1,6}}\.?|\(?(?:\d{{1,3}}|[a-zA-Z]|(?i:{_ROMAN}))\)"
    rf"|(?:\d{{1,3}}|[a-zA-Z]|(?i:{_ROMAN}))\.(?!\s+[A-Za-z]\.)"
)
_NOTE = r"\*{1,3}(?=[A-Z(“\"][^*]*$)|\*{2,3}(?=\s)|[†‡¹²³]|\[\d{1,3}\](?=\s+[A-Z])|\*$"

opening = re.compile(
    # Failing at once on an ordinary word halves the cost of the commonest case.
    r"(?![^\W\d]{2}(?!ge |[IVXivx]{0,4}[.)]))(?:"
    rf"(?P<page>{_PAGE_BREAK})$|(?P<separator>{_SEPARATOR})$|(?P<quote>>)|(?P<note>{_NOTE})"
    rf"|(?P<bullet>{_BULLET}|o$)|(?P<dash>{_DASH})(?=\s+[^\s*])(?!.*  \*$)|(?P<label>{LABEL})(?=\s+\S))"
).match
"""Matches the mark that opens a line. The match's `lastgroup` says which kind it is."""

is_separator = re.compile(_SEPARATOR).fullmatch
is_page_break = re.compile(_PAGE_BREAK).fullmatch
has_clock_time = re.compile(r":\d\d:\d\d").search
"""The sign of a line in a log."""
is_table_note = re.compile(r"(?:Notes?|Sources?):|\(\w\)(?:\s|$)|\*").match

_CLOSERS = "\"'”’»)]*†」』）"
_SENTENCE_ENDS = frozenset(".?!:…。！？：؟।")


def ends_sentence(line: str) -> bool:
    """A colon counts, since a paragraph may end on one."""
    return line.rstrip(_CLOSERS)[-1:] in _SENTENCE_ENDS
