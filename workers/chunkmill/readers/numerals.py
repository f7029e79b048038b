"""A count written in one of the number formats, by the names that Word gives them."""

from collections.abc import Callable
from functools import partial
from string import ascii_lowercase

# Past this, letters and Roman numerals grow without bound.
LARGEST_SPELLED = 3999

_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_UNITS = (
    *("", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINAL_ENDINGS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
    "ty": "tieth",
    "": "th",
}
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
_CHINESE = ("", *"一二三四五六七八九")
_FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")


def _letters(alphabet: str, count: int) -> str:
    """Word goes on from z with aa, bb, cc."""
    repeats, index = divmod(count - 1, len(alphabet))
    return alphabet[index] * (repeats + 1)


def _roman(count: int) -> str:
    numeral = ""
    for worth, letters in _ROMAN:
        times, count = divmod(count, worth)
        numeral += letters * times
    return numeral


def _ordinal(count: int) -> str:
    ending = "th" if count % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(count % 10, "th")
    return f"{count}{ending}"


def _words(count: int) -> str:
    for worth, name in ((1000, "thousand"), (100, "hundred")):
        if count >= worth:
            return f"{_UNITS[count // worth]} {name} {_words(count % worth)}".rstrip()
    return _UNITS[count] if count < 20 else f"{_TENS[count // 10]}-{_UNITS[count % 10]}".rstrip("-")


def _ordinal_words(count: int) -> str:
    words = _words(count)
    ending = next(ending for ending in _ORDINAL_ENDINGS if words.endswith(ending))
    return words.removesuffix(ending) + _ORDINAL_ENDINGS[ending]


def _chinese(count: int) -> str:
    if count >= 100:
        return str(count)
    tens, units = divmod(count, 10)
    return (_CHINESE[tens] if tens > 1 else "") + ("十" if tens else "") + _CHINESE[units]


def _circled(count: int) -> str:
    return chr(ord("①") + count - 1) if count <= 20 else str(count)


FORMATS: dict[str, Callable[[int], str]] = {
    "decimalZero": "{:02}".format,
    "lowerLetter": partial(_letters, ascii_lowercase),
    "upperLetter": partial(_letters, ascii_lowercase.upper()),
    "lowerRoman": _roman,
    "upperRoman": lambda count: _roman(count).upper(),
    "ordinal": _ordinal,
    "cardinalText": lambda count: _words(count).capitalize(),
    "ordinalText": lambda count: _ordinal_words(count).capitalize(),
    "russianLower": partial(_letters, _RUSSIAN),
    "russianUpper": partial(_letters, _RUSSIAN.upper()),
    "chineseCounting": _chinese,
    "chineseCountingThousand": _chinese,
    "japaneseCounting": _chinese,
    "taiwaneseCountingThousand": _chinese,
    "decimalEnclosedCircle": _circled,
    "decimalEnclosedCircleChinese": _circled,
    "decimalFullWidth": lambda count: str(count).translate(_FULL_WIDTH),
}


def numeral(count: int, format: str) -> str:
    """A format that is not in the table is written in digits."""
    if format in ("none", "bullet"):
        return ""
    return FORMATS.get(format, str)(count) if 0 < count <= LARGEST_SPELLED else str(count)
