"""A sentence or two that place a chunk in its document and say what it is about."""

import re
from collections import Counter

from chunkmill.enrichment.english import words
from chunkmill.enrichment.traits import Traits
from chunkmill.text.sentences import sentence_starts

TITLE_LENGTH = 120
SUBJECTS = 4
NAMES = 3

_WORD = re.compile(r"\b[a-z]{4,24}(?:-[a-z]{2,24})?\b")


def summarise(text: str, traits: Traits, section: str, year: int | None) -> str:
    title = " ".join(section.split())
    title = title[: min(TITLE_LENGTH, *sentence_starts(title), len(title))].rstrip(".:!? ")
    place = f"“{title}”" if title else "the text"
    if year is not None:
        place += f" ({year})"
    subjects = _subjects(text, traits)
    summary = f"From {place}, on {_listed(subjects)}." if subjects else f"From {place}."
    names = (
        _most_mentioned(traits.companies, text)[:NAMES] + _most_mentioned(traits.people, text)[: NAMES - 1]
    )
    return f"{summary} Mentions {_listed(names).rstrip('.')}." if names else summary


def _subjects(text: str, traits: Traits) -> list[str]:
    """The taxonomy's labels come first, then the words that the text itself keeps returning to."""
    labels = [*traits.themes[:1], *traits.concepts[:1], *_most_mentioned(traits.metrics, text)[:1]]
    common = words("function_words") | words("common_words")
    counts = Counter(
        word for word in _WORD.findall(text) if word not in common and not word.endswith(("ly", "ed"))
    )
    # Long words are the rarer ones, and so say more.
    telling = sorted(counts, key=lambda word: -counts[word] * min(len(word), 9))
    subjects: list[str] = []
    for candidate in [label.replace("_", " ") for label in labels] + telling[: 4 * SUBJECTS]:
        if not any(candidate[:5].lower().rstrip("-") in subject.lower() for subject in subjects):
            subjects.append(candidate)
    return subjects[:SUBJECTS]


def _most_mentioned(names: list[str], text: str) -> list[str]:
    return sorted(names[:20], key=lambda name: -text.count(name.split()[0]))


def _listed(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
