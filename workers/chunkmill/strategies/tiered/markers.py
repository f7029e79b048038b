"""A profile's marker lists, compiled to match whole words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from chunkmill.enrichment import Enricher
from chunkmill.strategies.tiered.options import MarkerLists, Sizes

# What may stand before a paragraph's first word: indentation, a quotation mark, emphasis, a bullet.
_LEADING = re.compile(r"[\s\"'“‘(*_#>•-]*")


class Marker:
    def __init__(self, phrases: Iterable[str]) -> None:
        longest_first = sorted(phrases, key=len, reverse=True)
        self.source = "|".join(map(_pattern, longest_first)) or "(?!)"
        self._pattern = re.compile(rf"(?<!\w)(?:{self.source})")
        # Looking for plain words is far faster than the pattern, and rules out most text.
        self._clues = {max(re.findall(r"\w+", phrase.lower()) or [""], key=len) for phrase in longest_first}

    def within(self, text: str) -> str | None:
        """The first marker in `text`, as it is written there."""
        if not any(map(text.lower().__contains__, self._clues)):
            return None
        return _shown(self._pattern.search(text))

    def opening(self, text: str) -> str | None:
        """The marker that `text` begins with."""
        leading = _LEADING.match(text)
        return _shown(self._pattern.match(text, leading.end() if leading else 0))


def _pattern(phrase: str) -> str:
    words = [r"\S+(?:\s+\S+){0,3}?" if word == "*" else re.escape(word) for word in phrase.split()]
    source = re.sub("['’]", "['’]?", r"\s+".join(words).replace(r"\s+:", r"\s*[:,]"))
    source += r"(?!\w)" if phrase[-1].isalnum() else ""
    return f"(?i:{source})" if phrase == phrase.lower() else source


def _shown(found: re.Match[str] | None) -> str | None:
    return " ".join(found[0].split()) if found else None


class Markers:
    def __init__(self, lists: MarkerLists) -> None:
        self.salutations = Marker(lists.salutations)
        self.signers = Marker(lists.signers)
        self.signer_roles = Marker(lists.signer_roles)
        self.closings = Marker(lists.closings)
        self.lead_ins = Marker(lists.lead_ins)
        self.conclusions = Marker(lists.conclusions)
        self.forward_references = Marker(lists.forward_references)
        self.backward_references = Marker(lists.backward_references)
        self.shifts = Marker(lists.shifts)
        self.transitions = Marker(lists.transitions)
        self.transition_words = Marker(lists.transition_words)
        self.philosophy_titles = Marker(lists.philosophy_titles)
        self.story_openings = Marker(lists.story_openings)
        self.story_continuations = Marker(lists.story_continuations)
        self.story_lessons = Marker(lists.story_lessons)
        self.insights = Marker(lists.insights)
        self.pronouns = Marker(lists.pronouns)
        self.connectives = Marker(lists.connectives)
        self.demonstratives = Marker(lists.demonstratives)
        self.context_references = Marker(lists.context_references)
        self.column_names = lists.column_names


@dataclass(frozen=True, slots=True)
class Rules:
    """All that a rule may consult besides the text."""

    sizes: Sizes
    markers: Markers
    enricher: Enricher
