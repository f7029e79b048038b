"""A sentence or two that place a chunk in its document and say what it is about."""

import re
from collections import Counter

from chunkmill.enrichment.english import words
from chunkmill.enrichment.traits import Traits
from chunkmill.text.sentences import sentence_starts

TITLE_LENGTH = 120
SUBJECTS = 4
NAMES = 3
LONG_WORD = 9

_WORD = re.compile(r"\b[a-z]{4,24}(?:-[a-z]{2,24})?\b")
# Between an article or a preposition and the end of a phrase, the last word is nearly always a noun.
_NOUN_PHRASE = re.compile(
    r" (?:the|an?|our|its|their|of|in|for) (?:(?:[a-z-]{3,24} )??([a-z-]{3,24}) )??([a-z]{4,24})"
    r"(?=[,.;:)]| (?:of|in|that|is|are|was|were|and|for|has|have|will|at|from) )"
)


def summarise(text: str, traits: Traits, section: str, year: int | None, opening: str) -> str:
    title = " ".join(section.split()).replace("“", "‘").replace("”", "’")
    title = title[: min(TITLE_LENGTH, *sentence_starts(title), len(title))].rstrip(".:!? ")
    place = f"“{title}”" if title else "the text"
    if year is not None:
        place += f" ({year})"
    subjects = _subjects(text, traits)
    summary = f"{opening} {place}, on {_listed(subjects)}." if subjects else f"{opening} {place}."
    names = (
        _most_mentioned(traits.companies, text)[:NAMES] + _most_mentioned(traits.people, text)[: NAMES - 1]
    )
    return f"{summary} Mentions {_listed(names).rstrip('.')}." if names else summary


def _subjects(text: str, traits: Traits) -> list[str]:
    """The taxonomy's labels come first, then the words that the text itself keeps returning to."""
    labels = [*traits.themes[:1], *traits.concepts[:1], *_most_mentioned(traits.metrics, text)[:1]]
    subjects: list[str] = []
    for candidate in [label.replace("_", " ") for label in labels] + _telling(text)[: 4 * SUBJECTS]:
        said = " ".join(subjects).lower()
        if not any(word[:5].rstrip("-") in said for word in candidate.lower().split()):
            subjects.append(candidate)
    return subjects[:SUBJECTS]


def _telling(text: str) -> list[str]:
    """The text's nouns, each with the word before it if the two recur, the most telling first."""
    text = " ".join(text.split())
    counts = Counter(_WORD.findall(text))
    phrases = Counter(_NOUN_PHRASE.findall(text))
    functional, common = words("function_words"), words("common_words")
    scores = {}
    for (before, noun), count in phrases.items():
        if noun in functional or noun.endswith(("ly", "ed", "ful", "ous")):
            continue
        if count > 1 and before and before not in functional and not {before, noun} <= common:
            scores[f"{before} {noun}"] = (counts[noun] + count) * LONG_WORD
        elif noun not in common:
            # Long words are the rarer ones, and so say more.
            scores[noun] = counts[noun] * min(len(noun), LONG_WORD)
    return sorted(scores, key=lambda subject: -scores[subject])


def _most_mentioned(names: list[str], text: str) -> list[str]:
    return sorted(names[:20], key=lambda name: -text.count(name.split()[0]))


def _listed(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
