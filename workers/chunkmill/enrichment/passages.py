"""A text as sentences with their offsets."""

import re
from itertools import pairwise
from typing import NamedTuple

from chunkmill.text.sentences import sentence_starts

_PAGE_MARKER = re.compile(r"\[\[[A-Z_]{1,20}\]\]")
_TABULAR = re.compile(r"\.{5}|(?: \.){5}|\|")
# A short line with no closing punctuation, above a line that opens with a capital.
_HEADING_LINES = re.compile(
    r"\s*+(?:(?:#.*+|[\s*]++|.{1,50}+(?<![,;a-z])|(?:[A-Z]\S*+ ?|\w{1,4} ){1,9}+)\n\s*+(?=[A-Z“\"]))*+"
)


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    """On one line."""

    @property
    def is_prose(self) -> bool:
        return not _TABULAR.search(self.text)


def sentences(text: str) -> list[Sentence]:
    found = []
    for start, end in pairwise([0, *sentence_starts(text), len(text)]):
        heading = _HEADING_LINES.match(text, start, end)
        start = heading.end() if heading else start
        printed = text[start:end].rstrip()
        if printed:
            line = " ".join(_PAGE_MARKER.sub("", printed).split())
            found.append(Sentence(start, start + len(printed), line))
    return found
