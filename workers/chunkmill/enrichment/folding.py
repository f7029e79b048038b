"""Text reduced to its words, so that case, wrapping, punctuation and accents make no difference."""

import re
import unicodedata
from functools import lru_cache

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_TO_WORDS = bytes(
    ord(chr(byte).lower()) if chr(byte).isalnum() and byte < 128 else byte if byte >= 128 else ord(" ")
    for byte in range(256)
)
# Apostrophes go because extraction often loses them; the others are invisible.
_DROPPED = "’‘ʼ´\u00ad\u200b\u200c\u200d\u2060\ufeff"


def fold(text: str) -> bytes:
    """The words in lower case with one space between them, as UTF-8."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda match: _folded(match[0]), text)
    return b" ".join(text.encode().translate(_TO_WORDS, b"'").split())


@lru_cache(maxsize=4096)
def _folded(character: str) -> str:
    if character in _DROPPED or unicodedata.combining(character):
        return ""
    if unicodedata.category(character)[0] not in "LNM":
        return " "
    parts = unicodedata.normalize("NFKD", character.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part))
