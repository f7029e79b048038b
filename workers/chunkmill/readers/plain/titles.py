"""Whether a line is worded like a title."""

import re

LONGEST_TITLE = 120

_SMALL = (
    "a about after an and are as at be but by for from if in into is it its nor of on or our over per than "
    "that the their to under v versus via vs was we with without your "
    "à au da das de del der des di du e el en et für la le les und van von y zu"
)
SMALL_WORDS = frozenset(_SMALL.split())

_PUNCTUATION = "\"'“”‘’()[].,;:!?"
_has_punctuation = re.compile(r"[.,;:=_，。、]").search
_ASIDE = re.compile(r"(?<=\S)\s+\([^()]*\)$")
_ABBREVIATED = re.compile(r"(?i)\b(?:inc|co|corp|ltd|llc|plc|bros|jr|etc|[a-z]\. ?[a-z])\.$")


def is_capitalised(line: str) -> bool:
    """At least three in four of the words that a title would capitalise begin with a capital."""
    capitals = others = 0
    for word in line.split():
        word = word.strip(_PUNCTUATION)
        if word[:1].isupper():
            capitals += 1
        elif len(word) > 2 and word[0].islower() and word not in SMALL_WORDS:
            others += 1
            if others > 2:
                return False
    return capitals > 0 and capitals >= 3 * others


def is_title(line: str) -> bool:
    """Title Case or capitals, and not punctuated as a sentence or a clause."""
    if not line or len(line) > LONGEST_TITLE or line[0].islower() or line[-1] in ",;:":
        return False
    if line.rstrip('"”’)').endswith(".") and not _ABBREVIATED.search(line[-8:]):
        return False
    return is_capitalised(_ASIDE.sub("", line) if line[-1] == ")" else line)


def is_phrase(line: str) -> bool:
    """A few words in sentence case with no closing punctuation, such as `How we use your data`."""
    if len(line) > 60 or not line[:1].isalpha() or line[0].islower() or not line[-1].isalpha():
        return False
    words = line.split()
    return len(words) <= 8 and words[-1] not in SMALL_WORDS and not _has_punctuation(line)
