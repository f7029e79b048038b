"""Passages in which the writer owns a mistake, from the acknowledgement to the lesson or the outcome."""

import re
from dataclasses import dataclass

from chunkmill.enrichment.folding import fold
from chunkmill.enrichment.passages import Sentence, sentences

REACH = 6
"""How many sentences may stand between one part of a confession and the next."""
LONGEST = 2400

# The patterns read folded text: lower case, single spaces, no punctuation.
_FAULT = r"(?:mistakes?|errors?|blunders?|misjudgments?|miscalculations?|stupidity|folly|fault|failure|sins?)"
_WRITER = r"\b(?:i|ive|we|weve|your chairman)"
_HEDGE = r"(?:(?:have|had|has|also|then|once|again|still|now|both|\w+ly) ){0,3}"
_ADMISSIONS = (
    rf"{_WRITER} {_HEDGE}(?:made|committed|compounded|repeated) (?!no |few )(?:\w+ ){{0,5}}{_FAULT}\b",
    r"\b(?:my|our) (?:(?!no )\w+ ){0,2}(?:mistakes?|errors?|blunders?|misjudgments?|miscalculations?)\b",
    rf"\b{_FAULT} (?:\w+ ){{0,3}}(?:of mine|was mine|i made|we made|ive made|i have made|on my part)\b",
    r"\bmy (?:\w+ )?(?:fault|failure|stupidity|folly)\b",
    rf"{_WRITER} {_HEDGE}(?:was|were|been) (?:\w+ )?(?:wrong|mistaken|foolish|dumb|stupid)\b",
    rf"{_WRITER} {_HEDGE}(?:erred|goofed|blew it|misjudged|miscalculated|mistakenly|foolishly"
    r"|blundered|failed to)\b",
    rf"{_WRITER} (?:should|shouldnt) (?:not |never )?have (?!a |an |the |no )",
    rf"{_WRITER} {_HEDGE}regret(?:ted)? (?!to )",
)
_ADMISSION = re.compile("|".join(_ADMISSIONS).encode())
_ANY_FAULT = re.compile(
    rb"mistak|error|erred|wrong|regret|should ?(?:nt|not|never)? have|fail|blunder|misjudg|miscalc|fool|folly"
    rb"|dumb|stupid|goofed|blew it|fault|sins? "
)
_UNREAL = re.compile(rb"\b(?:if|unless|whether|not|never|no|dont|wont|may|might|will|would) (?:\w+ ){0,2}$")
_LESSON = re.compile(
    rb"\b(?:lessons?|learn\w*|taught|teach\w*|moral|hindsight|in retrospect|never again|next time"
    rb"|in the future"
    rb"|should have|shouldve|now (?:know|realize|understand|believe)|realized?|correct"
    rb"(?:ed|ing)|fixed|remed\w+"
    rb"|sold|closed|shut|exited|wrote (?:off|down)|write ?(?:off|down)|written (?:off|down)|changed|reversed"
    rb"|fortunately|luckily|cost (?:you|us|\w+ shareholders|\w+ dearly)|costly|expensive|paid the price)\b"
)


@dataclass(frozen=True, slots=True)
class Confession:
    start: int
    end: int


def find_confessions(text: str) -> list[Confession]:
    if not _ANY_FAULT.search(fold(text)):
        return []
    found = []
    parts = sentences(text)
    folded = [fold(sentence.text) for sentence in parts]
    index = 0
    while index < len(parts):
        last = _closing(parts, folded, index) if _admits(folded[index]) else None
        if last is not None:
            found.append(Confession(parts[index].start, parts[last].end))
            index = last
        index += 1
    return found


def _admits(sentence: bytes) -> bool:
    return any(
        not _UNREAL.search(sentence, max(0, match.start() - 40), match.start())
        for match in _ADMISSION.finditer(sentence)
    )


def _closing(parts: list[Sentence], folded: list[bytes], first: int) -> int | None:
    """The last sentence of the confession that opens at `first`; None if nothing comes of the mistake."""
    last, resolved = first, False
    for index in range(first, len(parts)):
        if index > last + REACH or not parts[index].is_prose:
            break
        if index > first and parts[index].end - parts[first].start > LONGEST:
            break
        if _LESSON.search(folded[index]):
            last, resolved = index, True
        elif _admits(folded[index]):
            last = index
    return last if resolved else None
