"""Sentences that state a rule to live by."""

import re
from collections import Counter
from dataclasses import dataclass

from chunkmill.enrichment.lexicon import Lexicon
from chunkmill.enrichment.options import EnrichmentOptions
from chunkmill.enrichment.passages import sentences

SHORTEST, LONGEST = 30, 500

_HABIT = r"(?!(?:\w+ed|were|was|had|did|made|bought|sold|paid|got|took|could|would|have|are|knew|thought)\b)"
_FORMS = (
    # We buy only when the price is right.
    rf"\b[Ww]e (?:will |also |simply )?{_HABIT}\w+\b[^.;:]{{0,90}}?\bonly (?:when|if|where)\b",
    rf"^We (?:will |also )?{_HABIT}(?!expect|hope|believe|think|know)\w+\b[^.;:,]{{0,60}}?\b"
    r"(?:when|whenever|unless)\b",
    # Our approach to risk is to avoid it.
    r"\b(?:[Oo]ur|[Mm]y) (?:[\w-]+ ){0,2}(?:approach|policy|philosophy|rule|principle|goal|objective|strategy"
    r"|preference|criterion|test|credo|attitude|practice)\b[^.;:]{0,60}?"
    r"(?: is\b| remains\b| has always been\b|:)",
    # Patience is essential because prices swing.
    r"\b(?:is|are) (?:\w+ )?(?:important|essential|critical|crucial|vital)\b[^.;]{0,60}?\b"
    r"(?:because|since)\b",
    rf"\b(?:[Ww]e|and I) (?:will )?(?:always|never) {_HABIT}(?!know)\w+",
    r"\b(?:[Ww]e|and I) (?:much |strongly |continue to )?(?:prefer|insist|shun|avoid|refuse to|favor"
    r"|would rather)\b",
    r"\b(?:investors?|managers?|directors?|owners?|CEOs?|boards?|you|one) (?:should|must) (?:always|never)\b",
    r"\b[Tt]he (?:key|secret|primary test|first law|first rule|cardinal rule) "
    r"(?:to|of|in)\b[^.;]{0,80}? is\b",
    r"\b(?:[Tt]he|[Oo]ne|[Aa]nother) (?:\w+ )?(?:lesson|moral)\b[^.;]{0,40}?(?: is\b|:)",
    r"^(?:Never|Always) (?!before|again|mind|has|have|in\b)[a-z]+",
)
_STATEMENT = re.compile("|".join(_FORMS))
# A date or a sum makes it a report of one occasion, and a question states nothing.
_OCCASION = re.compile(
    r"\b(?:19|20)[0-9]{2}\b|\$ ?[0-9][0-9,.]{2}|\b(?:[Ll]ast|[Tt]his|[Nn]ext) year\b|\?\W*$"
)


@dataclass(frozen=True, slots=True)
class Principle:
    statement: str
    category: str
    start: int
    end: int


class PrincipleFinder:
    def __init__(self, options: EnrichmentOptions) -> None:
        self._categories = list(options.principle_categories)
        self._default = options.default_category
        self._lexicon = Lexicon(
            (term, category) for category, terms in options.principle_categories.items() for term in terms
        )

    def find(self, text: str) -> list[Principle]:
        return [
            Principle(sentence.text, self._category(sentence.text), sentence.start, sentence.end)
            for sentence in sentences(text)
            if SHORTEST <= len(sentence.text) <= LONGEST
            and _STATEMENT.search(sentence.text)
            and sentence.is_prose
            and not _OCCASION.search(sentence.text)
        ]

    def _category(self, statement: str) -> str:
        votes = Counter(category for category, _, _ in self._lexicon.find(statement))
        return max(self._categories, key=votes.__getitem__) if votes else self._default
