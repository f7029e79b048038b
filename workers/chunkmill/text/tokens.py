"""Exact token counts, with no download.

toktok does the counting, at ten times tiktoken's speed. tiktoken is the reference, and gets the rare text
on which the two could differ.

cl100k counts add up when text is cut after a newline that a non-blank line follows, or before a space that
follows a non-space. That is what lets a strategy tokenize a document once.
"""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import filterfalse
from typing import Any

from chunkmill.text.vocabularies import reference_encoding

CL100K = "cl100k_base"

# toktok knows Unicode 14. These are the ranges in which later versions have added letters, digits or marks.
_GROWING = re.compile(
    "[\u0558\u058b\u058c\u05c8\u05c9\u088f\u0897\u0b53\u0b54\u0c5c\u0cdc\u0cf3\u0ece\u1acf-\u1aff\u1c89-\u1c8f"
    "\u208f\u209d-\u209f\ua7cb-\ua7f1\uab6c-\uab6f\U00010000-\U0001efff\U0002a6e0-\U000dffff]"
)
# A later Python cannot say what Unicode 14 had, so it goes by 3.2, which errs towards tiktoken.
_UNICODE = unicodedata if unicodedata.unidata_version == "14.0.0" else unicodedata.ucd_3_2_0
_ASCII = bytes(range(128))
# tiktoken is quadratic in the length of a word, and panics on a very long run of spaces.
_REFERENCE_PIECE = re.compile(r".{1,4096}(?:\Z|(?<=\S)(?= )|(?<=\n)(?=[^\s/]))|.{4096}", re.DOTALL)


def count_tokens(text: str, encoding: str = CL100K) -> int:
    """The length of `text`. A special token such as `<|endoftext|>` is ordinary text."""
    try:
        if text.isascii() or _is_settled(text.encode()):
            count: int = _tokenizer(encoding).count(text)
            return count
    except UnicodeEncodeError:
        pass  # toktok does not take half of a surrogate pair.
    encode = reference_encoding(encoding).encode_ordinary
    return sum(len(encode(piece)) for piece in _REFERENCE_PIECE.findall(text))


def count_each(texts: Sequence[str], encoding: str = CL100K) -> list[int]:
    """`count_tokens` of each text, at less cost per text."""
    with suppress(UnicodeEncodeError):
        counts = list(map(_tokenizer(encoding).count, texts))
        # Counting leaves each text with a copy in UTF-8, so the check is cheaper after it than before.
        if _is_settled(b"".join(map(str.encode, filterfalse(str.isascii, texts)))):
            return counts
    return [count_tokens(text, encoding) for text in texts]


def _is_settled(encoded: bytes) -> bool:
    """Whether toktok knows every letter in the text."""
    # Dropping the ASCII first is several times faster than searching through it.
    beyond_ascii = encoded.translate(None, _ASCII).decode()
    return "Cn" not in map(_UNICODE.category, _GROWING.findall(beyond_ascii))


@cache
def _tokenizer(encoding: str) -> Any:
    import toktok

    # `batch_count` sets up a fresh cache on each call, which costs more than counting a paragraph.
    return toktok._encoding(encoding)
