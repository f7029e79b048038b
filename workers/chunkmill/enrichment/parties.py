"""Who an agreement is between. Its opening says so once, and its clauses only say "the Recipient"."""

import re
from collections.abc import Iterator
from functools import cache
from unicodedata import normalize

from chunkmill.enrichment.english import words

OPENING_CHARS = 1200
MOST_PARTIES = 2
_MOST_WORDS = 10
_WRAPPED_LINE = range(55, 121)

_WORD = r"[A-ZÀ-ÞČĐŁŚŠŽ][\w’'-]*+(?:(?:\.[A-Z])++|\.[a-z]{2,3}\b)?"
# An initial keeps its stop, and a legal form its comma. Any other stop or comma ends the name.
_LINK = r"(?:(?<=\b[A-Z])\.|,(?= (?i:inc|l\.?l\.?[cp]|ltd|l\.?p)\b))? (?:(?:of|for|de|&) (?:the )?)?"
_NAME = re.compile(rf"{_WORD}(?:{_LINK}{_WORD})++")
_INTRODUCTION = re.compile(r"(?i)(?:\bbetween:?|[),;\n] ?and)[\s*]+(?:\(\d\) )?(?:the )?\Z")
_INTRODUCTION_CHARS = 24


def find_parties(text: str) -> list[str]:
    """The first parties that the text's opening names, if it is an agreement."""
    opening = text[:OPENING_CHARS]
    if not _agreement().search(opening):
        return []
    if len(text) > OPENING_CHARS:
        # Without the sentence that was cut short, which might hold half a name.
        opening = opening[: max(map(opening.rfind, ",.;(\n")) + 1]
    opening = _unwrapped(normalize("NFC", opening))
    if not _legal_wording().search(opening):
        return []
    # By their own words, so that a party's name counts once with either spelling of its legal form.
    parties: dict[tuple[str, ...], str] = {}
    organisations, function_words = words("organisations"), words("function_words")
    for name, keys in _candidates(opening):
        if own := tuple(
            key for key in keys if key[1:] and key not in organisations and key not in function_words
        ):
            first = next(at for at, key in enumerate(keys) if key not in function_words)
            parties.setdefault(own, " ".join(name.split()[first:]))
        if len(parties) == MOST_PARTIES:
            break
    return list(parties.values())


def _unwrapped(text: str) -> str:
    """With single spaces, and a line break only after a line too short to have wrapped."""
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return "".join(line + (" " if len(line) in _WRAPPED_LINE else "\n") for line in lines)


def _candidates(opening: str) -> Iterator[tuple[str, list[str]]]:
    """Each name that marks an organisation or stands where a party does, and its words in lower case."""
    after_between = None
    for found in _NAME.finditer(opening):
        start, end = found.span()
        # Back to the first letter of `eBay`.
        while opening[start - 1 : start].isalpha():
            start -= 1
        name, before = opening[start:end], opening[max(0, start - _INTRODUCTION_CHARS) : start]
        keys = name.lower().replace(".", "").replace(",", "").split()
        is_second = after_between is not None and opening[after_between:start] == " and "
        after_between = end if before.lower().endswith("between ") else None
        is_party = is_second or not words("organisations").isdisjoint(keys) or _INTRODUCTION.search(before)
        if is_party and not _is_no_name(keys, before):
            yield name, keys


def _is_no_name(keys: list[str], before: str) -> bool:
    """`a Delaware Corporation` describes a party. `Insert Name` and `Company Number` are labels of a form."""
    if keys[0] == "company" or len(keys) > _MOST_WORDS or before.endswith((" a ", " an ")):
        return True
    return not words("not_parties").isdisjoint(keys)


@cache
def _agreement() -> re.Pattern[str]:
    spellings = (spell(word) for word in sorted(words("agreements")) for spell in (str.capitalize, str.upper))
    # RELEASE is no LEASE. Looking behind after the word keeps the search's fast scan for a first letter.
    return re.compile("|".join(rf"{word}\b(?<!\w{word})" for word in spellings))


@cache
def _legal_wording() -> re.Pattern[str]:
    """What an agreement has and an article about one lacks: it speaks of itself, or defines a term."""
    itself = rf"this (?:\S+ ){{0,5}}(?:{'|'.join(sorted(words('agreements')))})"
    return re.compile(
        rf"(?im)\b(?:{itself}|by and between|hereby|hereinafter|whereas)\b|^\W*between\b|\((?:the )?[*]*[“\"]"
    )
