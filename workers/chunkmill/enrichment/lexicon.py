"""Many terms, found in one pass."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from ahocorasick_rs import BytesAhoCorasick

from chunkmill.enrichment.folding import fold

Meaning = TypeVar("Meaning")


class Lexicon(Generic[Meaning]):
    """Terms match whole words, also with an `s` added. One that ends in `*` matches any ending."""

    def __init__(self, terms: Iterable[tuple[str, Meaning]]) -> None:
        meanings: dict[bytes, dict[Meaning, None]] = {}
        for term, meaning in terms:
            for ending in (b"",) if term.endswith("*") else (b" ", b"s "):
                meanings.setdefault(b" " + fold(term) + ending, {})[meaning] = None
        self._meanings = list(meanings.values())
        self._search = BytesAhoCorasick(meanings)

    def find(self, text: str) -> list[tuple[Meaning, int, int]]:
        """Every match, overlapping ones too, by where it ends. Offsets count in the folded text."""
        matches = self._search.find_matches_as_indexes(b" %b " % fold(text), overlapping=True)
        return [(meaning, start, end) for term, start, end in matches for meaning in self._meanings[term]]
