"""Metrics, themes, concepts and markers: all that one keyword pass finds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from chunkmill.enrichment.english import words
from chunkmill.enrichment.lexicon import Lexicon
from chunkmill.enrichment.options import EnrichmentOptions

SHARE_OF_STRONGEST = 0.5
"""A theme that scores less than this share of the strongest one is only a passing mention."""


class _Role(Enum):
    METRIC = auto()
    THEME = auto()
    CONCEPT = auto()
    OUTLOOK = auto()
    NOT_OUTLOOK = auto()
    ABSTRACT = auto()


class _Sign(NamedTuple):
    role: _Role
    label: str = ""
    term: str = ""
    points: int = 0


@dataclass(frozen=True, slots=True)
class Topics:
    metrics: list[str]
    themes: list[str]
    concepts: list[str]
    looks_ahead: bool
    abstract_markers: int


class TopicFinder:
    def __init__(self, options: EnrichmentOptions) -> None:
        self._lexicon = Lexicon(_signs(options))
        self._needed = {name: theme.points for name, theme in options.themes.items()}

    def find(self, text: str) -> Topics:
        matches = self._lexicon.find(text)
        counts = Counter(sign for sign, _, _ in matches)
        scores: Counter[str] = Counter()
        totals: Counter[_Role] = Counter()
        for sign, count in counts.items():
            totals[sign.role] += count
            if sign.role is _Role.THEME:
                scores[sign.label] += sign.points * min(count, sign.points + 1)
        return Topics(
            metrics=_longest_metrics(matches),
            themes=self._themes(scores),
            concepts=list(dict.fromkeys(sign.label for sign in counts if sign.role is _Role.CONCEPT)),
            looks_ahead=totals[_Role.OUTLOOK] > totals[_Role.NOT_OUTLOOK],
            abstract_markers=totals[_Role.ABSTRACT] + totals[_Role.CONCEPT],
        )

    def _themes(self, scores: Counter[str]) -> list[str]:
        floor = max(scores.values(), default=0) * SHARE_OF_STRONGEST
        return [theme for theme, score in scores.most_common() if score >= max(floor, self._needed[theme])]


def _signs(options: EnrichmentOptions) -> Iterator[tuple[str, _Sign]]:
    for metric, forms in options.metrics.items():
        yield from ((term, _Sign(_Role.METRIC, metric)) for term in (metric, *forms))
    for name, theme in options.themes.items():
        yield from ((term, _Sign(_Role.THEME, name, term, 2)) for term in theme.terms)
        yield from ((term, _Sign(_Role.THEME, name, term, 1)) for term in theme.hints)
    for concept, terms in options.concepts.items():
        yield from ((term, _Sign(_Role.CONCEPT, concept)) for term in terms)
    yield from ((term, _Sign(_Role.OUTLOOK)) for term in words("outlook"))
    yield from ((term, _Sign(_Role.NOT_OUTLOOK)) for term in words("not_outlook"))
    yield from ((term, _Sign(_Role.ABSTRACT)) for term in (*words("abstract"), *options.abstract_terms))


def _longest_metrics(matches: list[tuple[_Sign, int, int]]) -> list[str]:
    """`operating earnings` is not also `earnings`."""
    found = sorted((start, -end, sign.label) for sign, start, end in matches if sign.role is _Role.METRIC)
    metrics: dict[str, None] = {}
    reached = 0
    for _, negated_end, metric in found:
        if -negated_end > reached:
            metrics[metric] = None
            reached = -negated_end
    return list(metrics)
