"""A text as sentences with their offsets."""

import re
from itertools import pairwise
from typing import NamedTuple

from chunkmill.text.sentences import sentence_starts

_PAGE_MARKER = re.compile(r"\[\[[A-Z_]{1,20}\]\]")
_TABULAR = re.compile(r"\.{5}|(?: \.){5}|\|")
# A heading or a separator has no stop, so it arrives at the head of the sentence that follows it.
_HEADING = re.compile(
    r"""(?: \#.*+ | (?:\*[ ]*+){3,}+
        | (?:[A-Z“"]\S*+[ ]*+) (?:[A-Z“"(]\S*+[ ]*+|[a-z&]{1,4}[ ]++){0,9}+ (?<![,;]) )
    \r?\n\s*+(?=[A-Z“"*\#])""",
    re.VERBOSE,
)
_ITEM_LINE = re.compile(r"\n[ \t]*+(?=[•Šo]\s++[A-Z]|\* ?\* ?\*)")
_BULLET = re.compile(r"\s*+(?:\[\[[A-Z_]{1,20}\]\]\s*+)?(?:[-*•Šo]\s++(?=[A-Z]))?")


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    """On one line, with no page marker."""
    opens_section: bool

    @property
    def is_prose(self) -> bool:
        return not _TABULAR.search(self.text)


def sentences(text: str) -> list[Sentence]:
    found = []
    for start, end in pairwise(sorted({0, *sentence_starts(text), *_unmarked_starts(text), len(text)})):
        start = top = _past(_BULLET, text, start, end)
        while _opens_line(text, start) and (heading := _HEADING.match(text, start, end)):
            start = heading.end()
        if printed := text[start:end].rstrip():
            line = " ".join(_PAGE_MARKER.sub("", printed).split())
            found.append(Sentence(start, start + len(printed), line, opens_section=start > top))
    return found


def _unmarked_starts(text: str) -> list[int]:
    """A bullet or a separator begins a sentence whatever stands before it."""
    return [match.end() for match in _ITEM_LINE.finditer(text)]


def _opens_line(text: str, at: int) -> bool:
    return text[max(0, at - 40) : at].rstrip(" \t")[-1:] in ("", "\n")


def _past(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    match = pattern.match(text, start, end)
    return match.end() if match else start
