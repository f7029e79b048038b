"""Where sentences end, in Latin scripts and in Chinese, Japanese, Arabic and Hindi."""

import re
from collections.abc import Iterator

# After these a space must follow: Latin, then Arabic and Urdu, Armenian and Ethiopic.
_SPACED_STOPS = ".!?…‼⁇⁈⁉؟۔։።"
# These end a sentence with or without one: Chinese and Japanese, then the Devanagari dandas.
_TIGHT_STOPS = "。！？｡।॥"
_CLOSERS = "\"'”’»›)]*_`」』）】》〉"
_OPENERS = "\"'“‘«‹([*_`"
STOPS = _SPACED_STOPS + _TIGHT_STOPS

# A footnote mark such as [12] belongs to the sentence before it.
_AFTER_STOP = rf"(?:[{re.escape(_CLOSERS)}]|\[\^?\d{{1,3}}\]){{0,6}}+"
_STOP = re.compile(
    rf"[{STOPS}](?:{_AFTER_STOP}\s++|(?<=[{_TIGHT_STOPS}]){_AFTER_STOP}(?![{STOPS}、，とっ]))(?=\S)"
)
_FINAL_STOP = re.compile(rf"[{STOPS}]{_AFTER_STOP}\Z")
_NEXT_WORD = re.compile(rf"[{re.escape(_OPENERS)}]{{0,3}}(\w{{0,12}}\.?)")
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)*[^\W\d_]")
_LOOK_BACK = 16


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


# Something always follows these.
_TITLES = _words(
    "mr mrs ms messrs dr drs prof rev hon gen col maj capt lt sgt sen rep gov pres mt mme mlle sra "
    "vs v cf viz e.g i.e approx ca z.b bzw vgl"
)
_BEFORE_NUMBERS = _words(
    "no nos nr fig figs eq eqs sec secs art ch chap vol vols p pp para ref tab ex est "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
# These may also end a sentence, as initials may, so the next word decides.
_SHORT_FORMS = _words("inc co corp ltd bros jr sr st ave blvd dept univ etc al ph.d ft lb lbs oz")
_FIRST_WORDS = _words(
    "A An The This That These Those There It Its I We Our You Your He His She Her They Their In On At As If "
    "But And So Yet For When While What Why How However Then Thus Each All Some Most After Since Now Here"
)


def sentence_starts(text: str) -> list[int]:
    """The offsets of the first characters of the second and later sentences."""
    return list(iter_sentence_starts(text))


def iter_sentence_starts(text: str) -> Iterator[int]:
    for stop in _STOP.finditer(text):
        at, start = stop.span()
        if _is_end(text, at, start):
            yield start


def ends_sentence(text: str) -> bool:
    """Whether the text closes with a stop, perhaps inside quotes or brackets, that is not a title's."""
    text = text.rstrip()
    stop = _FINAL_STOP.search(text, max(0, len(text) - 40))
    return stop is not None and (stop[0] != "." or _word_before(text, stop.start()).lower() not in _TITLES)


def _is_end(text: str, at: int, start: int) -> bool:
    """Whether the stop at `at` ends a sentence, given that the next one would begin at `start`."""
    if text[at] != ".":
        return not text[start].islower() or (text[at] != "…" and text[at + 1].isspace())
    if text[start] == ".":
        return False
    word = _word_before(text, at)
    folded = word.lower()
    if folded in _TITLES or (folded in _BEFORE_NUMBERS and not text[start].isupper()):
        return False
    if folded in _SHORT_FORMS or _is_initials(word):
        following = _NEXT_WORD.match(text, start)
        return following is not None and following[1] in _FIRST_WORDS
    if text[start].islower():
        # Text without capitals has sentences too, but a short word here is more likely an abbreviation.
        in_ellipsis = "." in text[max(0, at - 2) : at]
        return text[at + 1].isspace() and not in_ellipsis and (not word or len(word) > 4)
    return not _is_list_number(word, text, at)


def _word_before(text: str, at: int) -> str:
    before = text[max(0, at - _LOOK_BACK) : at]
    return before.rsplit(None, 1)[-1].lstrip(_OPENERS) if before and not before[-1].isspace() else ""


def _is_initials(word: str) -> bool:
    """`J` or `U.S`. A single character of a script without capitals is a word."""
    return word.lower() != word.upper() and _INITIALS.fullmatch(word) is not None


def _is_list_number(word: str, text: str, at: int) -> bool:
    if not word.replace(".", "").isdigit() or len(word.partition(".")[0]) > 3:
        return False
    start = at - len(word)
    return not text[max(0, start - _LOOK_BACK) : start].rpartition("\n")[2].strip()
