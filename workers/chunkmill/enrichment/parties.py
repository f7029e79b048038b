"""Who an agreement is between. Its opening says so once, and its clauses only say "the Recipient"."""

import re
from functools import cache
from unicodedata import normalize

from chunkmill.enrichment.english import words

OPENING_CHARS = 1200
MOST_PARTIES = 2
_MOST_WORDS = 10

_WORD = r"[A-ZÀ-Þ][\w’'-]*+(?:(?:\.[A-Z])++|\.[a-z]{2,3}\b)?"
# An initial keeps its stop, and a legal form its comma. Any other stop or comma ends the name.
_LINK = r"(?:(?<=\b[A-Z])\.|,(?= (?i:inc|l\.?l\.?[cp]|ltd|l\.?p)\b))? (?:(?:of|for|de|&) (?:the )?)?"
_NAME = re.compile(rf"{_WORD}(?:{_LINK}{_WORD})++")
_INTRODUCTION = re.compile(r"(?i)(?:\bbetween:?|[),;\n] ?and)[\s*]+(?:\(\d\) )?(?:the )?\Z")
_INTRODUCTION_CHARS = 24


def find_parties(text: str) -> list[str]:
    """The first parties that the text's opening names, if it calls itself an agreement."""
    opening = text[:OPENING_CHARS]
    if not _agreement().search(opening):
        return []
    if len(text) > OPENING_CHARS:
        # Without the sentence that was cut short, which might hold half a name.
        opening = opening[: max(map(opening.rfind, ",.;(\n")) + 1]
    opening = normalize("NFC", opening).replace("\xa0", " ")
    organisations, function_words = words("organisations"), words("function_words")
    parties: dict[str, str] = {}
    after_between = None
    for found in _NAME.finditer(opening):
        keys = found[0].lower().replace(".", "").replace(",", "").split()
        before = opening[max(0, found.start() - _INTRODUCTION_CHARS) : found.start()]
        is_second = after_between is not None and opening[after_between : found.start()] == " and "
        after_between = found.end() if before.lower().endswith("between ") else None
        is_introduced = is_second or _INTRODUCTION.search(before)
        if _is_no_name(keys, before) or (organisations.isdisjoint(keys) and not is_introduced):
            continue
        # A party's short form begins as its full name does, so the first word of its own tells them apart.
        if own := [key for key in keys if key[1:] and key not in organisations and key not in function_words]:
            first = next(at for at, key in enumerate(keys) if key not in function_words)
            parties.setdefault(own[0], " ".join(found[0].split()[first:]))
        if len(parties) == MOST_PARTIES:
            break
    return list(parties.values())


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
