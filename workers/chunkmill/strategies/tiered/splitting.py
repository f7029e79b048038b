"""Divides a long block into sentences, and a long sentence into parts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import regex

from chunkmill.strategies.tiered.pieces import Piece, Role
from chunkmill.text.sentences import sentence_starts
from chunkmill.text.tokens import count_tokens

CHARACTER_CODE_POINTS = 64
# So much white space in a row would make a chunk of nothing else.
VOID_CHARS = 1000
_VOID = re.compile(rf"(?<!\s)\s{{{VOID_CHARS},}}")


def cleaned(text: str) -> str:
    text = text.replace("\f", "")
    if len(text) < VOID_CHARS:
        return text
    return _VOID.sub(lambda void: "\n" * min(4, void[0].count("\n")) or " ", text)


def sentences_of(piece: Piece) -> list[Piece]:
    return _divided(piece, sentence_starts(piece.source_text))


def fitted(piece: Piece, most: int) -> Iterator[Piece]:
    """The piece, or its sentences if it is long, or parts of those. A table is never cut."""
    if piece.tokens <= most or piece.role is Role.TABLE:
        yield piece
        return
    for sentence in sentences_of(piece):
        yield from _in_parts(sentence, most)


def _in_parts(piece: Piece, most: int) -> Iterator[Piece]:
    cuts = _even_cuts(piece.source_text, 4 * piece.tokens // most) if piece.tokens > most else []
    parts = _divided(piece, cuts)
    if len(parts) == 1:
        yield piece
        return
    for part in parts:
        yield from _in_parts(part, most)


def _even_cuts(text: str, count: int) -> list[int]:
    """Cuts for `count` parts of like length: before a line, else before a word, else between characters."""
    step = max(1, len(text) // count)
    cuts = []
    for at in range(step, len(text) - step // 2, step):
        near = at - step // 2
        cut = text.rfind("\n", near, at) + 1 or text.rfind(" ", near, at) + 1
        cuts.append(cut or _character_start(text, near, at))
    return cuts


def _character_start(text: str, earliest: int, at: int) -> int:
    """The last place up to `at` that is not inside an accented letter or an emoji sequence."""
    characters = regex.finditer(r"\X", text, pos=max(earliest, at - CHARACTER_CODE_POINTS), endpos=at + 1)
    starts = [character.start() for character in characters]
    return starts[-1] if len(starts) > 1 else at


def _divided(piece: Piece, cuts: list[int]) -> list[Piece]:
    source = piece.source_text
    edges = [0]
    for cut in cuts:
        # A space goes with the word after it, as the tokenizer has it, so that counts add up.
        cut -= source[cut - 1] == " "
        if source[edges[-1] : cut].strip():
            edges.append(cut)
    if len(edges) > 1 and not source[edges[-1] :].strip():
        edges.pop()
    if len(edges) == 1:
        return [piece]
    parts = []
    line = piece.line
    for start, end in pairwise([*edges, len(source)]):
        source_text = source[start:end]
        text = cleaned(source_text)
        if end == len(source):
            text = text.rstrip() + piece.text[len(piece.text.rstrip()) :]
        parts.append(
            replace(
                piece,
                text=text,
                start=piece.start + start,
                line=line,
                source_text=source_text,
                tokens=count_tokens(text),
                joined=piece.joined or start > 0,
                decisions=[],
            )
        )
        line += source_text.count("\n")
    return parts
