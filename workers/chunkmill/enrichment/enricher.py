"""One profile's enrichment."""

import re
from collections.abc import Iterable

from chunkmill.enrichment.confessions import Confession, find_confessions
from chunkmill.enrichment.names.cast import Cast, Kind
from chunkmill.enrichment.names.finder import NameFinder
from chunkmill.enrichment.options import EnrichmentOptions
from chunkmill.enrichment.principles import Principle, PrincipleFinder
from chunkmill.enrichment.summaries import summarise
from chunkmill.enrichment.topics import TopicFinder
from chunkmill.enrichment.traits import Level, Traits
from chunkmill.enrichment.years import find_years

MAX_NAMES = 100
"""Of each kind, so that a list of names cannot outgrow an event."""

_NUMBER = re.compile(r"[0-9][0-9,.]*")
_MONEY = re.compile(
    r"[$£€¥]\s{0,9}\(?[0-9.]*[0-9]|(?:USD|EUR|GBP)\s?[0-9]|[0-9]\s(?:[mb]illion\s)?(?:dollars|euros|cents)"
)
_FIGURE = re.compile(r"[0-9](?:\s?%|\spercent|\s[mb]illion|,[0-9]{3}|\.[0-9])")


class Enricher:
    """Built once for a profile. It keeps nothing about any document."""

    def __init__(self, options: EnrichmentOptions) -> None:
        self._topics = TopicFinder(options)
        self._principles = PrincipleFinder(options)
        self._names = NameFinder(options) if options.finds_names else None

    def cast(self, texts: Iterable[str]) -> Cast:
        """The names in a whole document, by which `describe` knows their short forms in any part of it."""
        return self._names.cast(texts) if self._names else Cast()

    def describe(self, text: str, cast: Cast | None = None) -> Traits:
        topics = self._topics.find(text)
        mentions = self._names.find(text, cast) if self._names else []
        names = dict.fromkeys(mentions)
        concrete = len(_NUMBER.findall(text)) + sum(name.kind is Kind.COMPANY for name in mentions)
        return Traits(
            companies=[name.text for name in names if name.kind is Kind.COMPANY][:MAX_NAMES],
            people=[name.text for name in names if name.kind is Kind.PERSON][:MAX_NAMES],
            metrics=topics.metrics,
            themes=topics.themes,
            concepts=topics.concepts,
            years=find_years(text),
            future_outlook=topics.looks_ahead,
            has_financial_data=bool(_MONEY.search(text) or (topics.metrics and _FIGURE.search(text))),
            abstraction_level=_abstraction(topics.abstract_markers, concrete),
        )

    def principles(self, text: str) -> list[Principle]:
        return self._principles.find(text)

    def confessions(self, text: str) -> list[Confession]:
        return find_confessions(text)

    def summary(
        self, text: str, traits: Traits, *, section: str, year: int | None = None, opening: str = "From"
    ) -> str:
        return summarise(text, traits, section, year, opening)


def _abstraction(abstract: int, concrete: int) -> Level:
    share = abstract / (abstract + concrete) if abstract else 0
    return "high" if share >= 0.7 else "medium" if share >= 0.3 else "low"
