"""The places where a chunk may end, and how to find those inside a block."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from chunkmill.text.sentences import STOPS, iter_sentence_starts


class Boundary(IntEnum):
    """Weakest first."""

    AFTER_HEADING = 0
    """Used only where headings alone fill a chunk."""
    CHARACTER = 1
    WORD = 2
    LINE = 3
    SENTENCE = 4
    PASSAGE = 5
    """A sentence that ends its line, or a blank line in code."""
    NESTED_ITEM = 6
    ITEM = 7
    ROW = 8
    BLOCK = 9
    HEADING = 10
    DOCUMENT = 11


class Rule(NamedTuple):
    boundary: Boundary
    find: Callable[[str], Iterable[int]]
    """The rising offsets of that boundary in a text."""
    eager: bool = False
    """It also divides text that fits, if that text would leave no cut between the minimum and the maximum."""


def _ends_of(pattern: str) -> Callable[[str], Iterator[int]]:
    finditer = re.compile(pattern).finditer
    return lambda text: map(re.Match.end, finditer(text))


_FENCES = ("```", "~~~")
_CLUSTER_RUN_CHARS = 1024

# Cuts fall after a newline or before a space wherever they can, because token counts add up across those.
_BLANK_LINES = r"(?:[^\S\n]*+\n)"
_lines = _ends_of(rf"\n{_BLANK_LINES}*+")
_passages = _ends_of(rf"\n(?:(?<=[{STOPS}]\n)|(?<=[{STOPS}][\"”’)\]」 ]\n)){_BLANK_LINES}*+(?![a-z])")
_code_passages = _ends_of(rf"\n{_BLANK_LINES}++")
_words = _ends_of(r"\S(?=\s++\S)")
_padding = _ends_of(r"\A\s++|\S(?=\s++\Z)")


def _sentences(text: str) -> Iterator[int]:
    for start in iter_sentence_starts(text):
        yield start - (text[start - 1] == " ")


def _fenced_lines(text: str) -> list[int]:
    """Line starts, but for those that would leave a fence marker on its own."""
    starts = [start for start in _lines(text) if start < len(text)]
    return starts[text.lstrip().startswith(_FENCES) : len(starts) - text.rstrip().endswith(_FENCES)]


def _clusters(longest: int) -> Callable[[str], Iterator[int]]:
    """Runs of what a reader sees as characters, so that no accent or emoji sequence is torn."""

    def find(text: str) -> Iterator[int]:
        import regex

        match, at = regex.compile(rf"\X{{1,{longest}}}").match, 0
        # In slices, because among flags the pattern looks back to the start of the text each time.
        while run := match(text[at : at + _CLUSTER_RUN_CHARS]):
            at += run.end()
            yield at

    return find


_LAST_RESORTS = (
    Rule(Boundary.WORD, _words),
    Rule(Boundary.WORD, _padding),
    Rule(Boundary.CHARACTER, _clusters(32)),
    Rule(Boundary.CHARACTER, _clusters(1)),
    Rule(Boundary.CHARACTER, lambda text: range(len(text))),
)

# Each rule gets only the parts that are still too large after the one before it.
PROSE = (
    Rule(Boundary.PASSAGE, _passages, eager=True),
    Rule(Boundary.SENTENCE, _sentences, eager=True),
    Rule(Boundary.LINE, _lines, eager=True),
    *_LAST_RESORTS,
)
CODE = (
    Rule(Boundary.PASSAGE, _code_passages),
    Rule(Boundary.LINE, _fenced_lines, eager=True),
    Rule(Boundary.LINE, _lines),
    *_LAST_RESORTS,
)
CELLS = (Rule(Boundary.SENTENCE, _sentences), Rule(Boundary.LINE, _lines), *_LAST_RESORTS)
TITLE = tuple(rule._replace(boundary=Boundary.AFTER_HEADING) for rule in CELLS)
