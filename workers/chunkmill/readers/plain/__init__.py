"""Finds the structure of plain text."""

import re
from collections.abc import Iterable, Iterator

from chunkmill.model.blocks import Block, BlockKind, Document
from chunkmill.model.limits import Limits

_BLOCK = re.compile(r"(?s).*?(?:\n\s*\n|[.?!:*]\n(?=[A-Z*])|\Z)")


def read_plain(pieces: Iterable[str], document: Document, limits: Limits) -> Iterator[list[Block]]:
    blocks, line = [], 1
    for found in _BLOCK.finditer("".join(pieces)):
        if text := found[0]:
            block = Block(_kind(text.strip()), text, found.start(), line)
            if block.kind is BlockKind.HEADING:
                block.level, block.title = 1, " ".join(text.split())
            elif block.kind is BlockKind.TABLE:
                block.form = "plain"
            blocks.append(block)
            line += text.count("\n")
    yield blocks


def _kind(text: str) -> BlockKind:
    if not text:
        return BlockKind.BLANK
    if text == "[[PAGE_BREAK]]":
        return BlockKind.PAGE_BREAK
    if not text.strip("* "):
        return BlockKind.SEPARATOR
    if "....." in text or ". . . . ." in text:
        return BlockKind.TABLE
    if len(text) < 70 and text.istitle() and text[-1].isalpha():
        return BlockKind.HEADING
    return BlockKind.PARAGRAPH
