"""Sentences that state a rule to live by."""

import re
from collections import Counter
from dataclasses import dataclass

from chunkmill.enrichment.lexicon import Lexicon
from chunkmill.enrichment.options import EnrichmentOptions
from chunkmill.enrichment.passages import sentences

SHORTEST, LONGEST = 30, 500

_WE = r"\b(?:[Ww]e|and I)(?:, \w+,)? (?:(?:also|much|strongly|simply|continue to) )?"
_PAST = r"(?:\w+[^e]ed|were|was|had|did|made|bought|sold|paid|got|took|knew|thought|could|would)\b"
_HABIT = rf"(?!{_PAST}|(?:have|are|know|enjoy|expect|hope|think|believe|may)\b)\w+\b"
_DEAL = r"(?:buy|sell|invest|issue|repurchase|retain|pay|hire|borrow|write|act|hold|add|acquire|enter|use)\b"
_CREED = r"(?:approach|policy|philosophy|rule|principle|goal|objective|strategy|preference|criterion|credo)"

_FORMS = (
    # We buy only when the price is right. We sell when the facts change.
    rf"{_WE}(?:will )?{_HABIT}[^.;:,]{{0,90}}?\bonly (?:when|if|where)\b",
    rf"^{_WE}(?:will |sometimes |usually )?{_DEAL}[^.;:,]{{0,60}}?\b(?:when|whenever|unless)\b",
    # Our approach to risk is to avoid it.
    rf"\b(?:[Oo]ur|[Mm]y) (?:[\w-]+ ){{0,2}}{_CREED}\b[^.;:]{{0,60}}?(?: is\b| remains\b| has always been\b)",
    # Patience is essential because prices swing.
    r"\b(?:is|are) (?:\w+ )?(?:important|essential|critical|crucial|vital)\b[^.;]{0,60}?\b"
    r"(?:because|since)\b",
    # We never borrow. We will not engage in a raid. We prefer cash. We believe in thrift.
    rf"{_WE}(?:will )?(?:always|never|rarely) {_HABIT}",
    rf"{_WE}(?:will not|do not|don['’]?t) (?:(?:engage|rely|wish to|want to|measure)\b|{_DEAL})",
    rf"{_WE}(?:prefer|insist on|shun|avoid|refuse to|would rather"
    r"(?!,| have)|believe in|have no interest in) ",
    # An investor should never guess. The key to thrift is habit. Never guess.
    r"\b(?:[Ii]nvestors?|[Mm]anagers?|[Dd]irectors?|[Oo]wners?|CEOs?|[Bb]oards?) (?:should|must) (?!have\b)",
    r"\b(?:[Yy]ou|[Oo]ne) (?:should|must) (?:always|never|avoid)\b",
    r"\b[Tt]he (?:key|secret|primary test|first law|first rule|cardinal rule) "
    r"(?:to|of|in)\b[^.;]{0,80}? is\b",
    r"\b(?:[Tt]he|[Oo]ne|[Aa]|[Aa]nother) (?:\w+ )?(?:lesson|moral)\b[^.;]{0,40}?(?: is\b|:)",
    r"\b[Ii]t(?: is|['’]?s) (?:far |much |usually )?better to\b[^.;]{0,120}?\bthan\b|\b[Ww]hat counts\b",
    r"^(?:Never|Always) (?!(?:before|again|mind|has|have|in|one|is|was|did)\b)[a-z]+",
)
_STATEMENT = re.compile("|".join(_FORMS))
# A date makes it a report of one occasion, and a question states nothing.
_OCCASION = re.compile(r"\b(?:19|20)[0-9]{2}\b|\b(?:[Ll]ast|[Tt]his|[Nn]ext) year\b|\?\W*$")
# A sentence with none of these has none of the forms, and the test is many times cheaper.
_CUE = re.compile(
    r" (?:wh(?:en|ere|at c)|if |unless|always|never|rarely|not |don|prefer|insist|shun|avoid|refuse|rather"
    r"|believe in|no interest|should|must|because|since|better to|key|secret|primary|first|cardinal|lesson"
    rf"|moral|{_CREED}|Never|Always|What c)"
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
            and _CUE.search(f" {sentence.text}")
            and _STATEMENT.search(sentence.text)
            and sentence.is_prose
            and not _OCCASION.search(sentence.text)
        ]

    def _category(self, statement: str) -> str:
        votes = Counter(category for category, _, _ in self._lexicon.find(statement))
        return max(self._categories, key=votes.__getitem__) if votes else self._default
