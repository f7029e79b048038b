"""Passages in which the writer owns a mistake, from the acknowledgement to the lesson or the outcome."""

import re
from dataclasses import dataclass

from chunkmill.enrichment.folding import fold
from chunkmill.enrichment.passages import Sentence, sentences

REACH = 7
"""How many sentences may stand between two parts of a confession. A stated lesson may be further."""
LONGEST = 2400


def _pattern(*forms: str) -> re.Pattern[bytes]:
    """For folded text: lower case, single spaces, no punctuation."""
    return re.compile(rf"\b(?:{'|'.join(forms)})\b".encode())


_FAULT = r"(?:mistakes?|errors?|blunders?|misjudgments?|miscalculations?|fiasco)"
_ASIDE = r"(?:(?:have|had|has|also|then|once|again|still|now|both|\w+ly) ){0,3}"
_I = rf"(?:i|ive|your chairman) {_ASIDE}"
_WE = rf"(?:i|ive|we|weve|your chairman) {_ASIDE}"
_MY = r"(?:my|your chairmans)"

_ADMISSION = _pattern(
    rf"{_WE}(?:made|committed|compounded|repeated) (?!no |few )(?:\w+ ){{0,5}}{_FAULT}",
    rf"(?:{_MY}|our) (?:(?:own|most|first|many|big|biggest|worst|\w+(?:ous|ive|ly|al|est)) ){{0,2}}{_FAULT}",
    rf"{_FAULT} (?:\w+ ){{0,5}}(?:of mine|(?:was|were) mine|(?:i|we|ive) (?:have |had )?made|on my part)",
    rf"{_MY} (?:\w+ ){{1,8}}(?:was|proved) (?:an? |\w+ly |very |big |huge |major ){{1,4}}{_FAULT}",
    rf"(?:after|by) (?:making )?(?:\w+ ){{0,2}}{_FAULT} (?:because )?i",
    rf"{_MY} (?:\w+ )?(?:fault|stupidity|folly)",
    rf"{_WE}(?:was|were|been) (?:\w+ )?(?:wrong|mistaken|foolish|dumb|stupid)",
    rf"{_WE}(?:erred|goofed|blew it|misjudged|miscalculated|mistakenly|foolishly|blundered|struck out)",
    rf"{_I}(?:failed|cost you|regret(?:ted)? (?:not )?\w+ing)",
    rf"{_WE}(?:should|shouldnt) (?:not |never )?have (?:\w+(?:ed|en)|done|bought|sold|made|known|paid|kept)",
    r"(?:dumbest|stupidest|worst) (?:\w+ ){1,3}(?:i|ive) (?:\w+ ){0,2}(?:made|done|did|bought)",
    r"mea culpa|(?:painful|make a) confession|confession time",
)
# A mistake that is supposed, denied, foreseen or imputed by others has not been owned.
_UNOWNED = re.compile(
    rb"\b(?:if|unless|whether|not|never|no|dont|wont|may|might|will|would|to believe|though) (?:\w+ ){0,2}$"
)
_LESSON = _pattern(r"lessons?|moral|(?:i|ive|we|weve) (?:\w+ ){0,3}learn(?:ed|t)?|taught (?:me|us)")
_OUTCOME = _pattern(
    r"learn(?:ed|t|er)|hindsight|in retrospect|never again|next time|in the future",
    r"should (?:not |never )?have|now (?:know|realize|understand|believe)|realized|but now|since then",
    r"correct(?:ed|ing)|fixed|remed(?:y|ied)|changed|reversed|fortunately|luckily|we have now",
    r"sold|closed|shut|exited|(?:wrote|write|written|charged) ?(?:off|down)",
    r"cost (?:you|us|to|of this|\w+ shareholders|\w+ dearly)|costly|pa(?:id|ying) the price|"
    r"(?:better|worse) off",
    rf"(?:expensive|because of|results? of) (?:\w+ ){{0,3}}{_FAULT}|{_FAULT} (?:\w+ )?"
    r"(?:cost|resulted|led|caused)",
)
# Most texts have none of these, and need not be cut into sentences.
_ANY_FAULT = re.compile(
    rb"mistak|error|erred|wrong|regret|should ?(?:nt|not|never)? have|failed|blunder|misjudg|miscalc"
    rb"|fool|folly"
    rb"|dumb|stupid|goofed|blew it|fault|fiasco|struck out|cost you|worst|mea culpa|confession"
)
# Another's words: a quotation, or a line of dialogue such as `Buyer: ...`.
_QUOTED = re.compile(r"“[^“”]*+”?|\"[^\"]*+\"|^[A-Z][a-z]+: .*")


@dataclass(frozen=True, slots=True)
class Confession:
    start: int
    end: int


def find_confessions(text: str) -> list[Confession]:
    if not _ANY_FAULT.search(fold(text)):
        return []
    found = []
    parts = sentences(text)
    folded = [fold(_QUOTED.sub(" ", sentence.text)) for sentence in parts]
    index = 0
    while index < len(parts):
        if _admits(folded[index]):
            last, resolved = _closing(parts, folded, index)
            if resolved:
                found.append(Confession(parts[index].start, parts[last].end))
            index = last
        index += 1
    return found


def _admits(sentence: bytes) -> bool:
    return _ANY_FAULT.search(sentence) is not None and any(
        not _UNOWNED.search(sentence, max(0, match.start() - 40), match.start())
        for match in _ADMISSION.finditer(sentence)
    )


def _closing(parts: list[Sentence], folded: list[bytes], first: int) -> tuple[int, bool]:
    """The last sentence of the confession that opens at `first`, and whether anything comes of it."""
    last, resolved = first, False
    for index in range(first, len(parts)):
        if parts[index].end - parts[first].start > LONGEST:
            break
        if not parts[index].is_prose or (index > first and parts[index].opens_section):
            break
        is_near = index <= last + REACH
        if _LESSON.search(folded[index]) or (is_near and _OUTCOME.search(folded[index])):
            last, resolved = index, True
        elif is_near and _admits(folded[index]):
            last = index
    return last, resolved
