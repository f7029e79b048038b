"""Replaces NUL and other stray control characters, which databases refuse and terminals obey.

Each becomes a space, so that offsets hold and the words on either side stay apart.
"""

import re
from collections.abc import Iterable, Iterator

from chunkmill.model.blocks import Block, Document

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]")
_ORDINARY_BYTES = bytes(code for code in range(256) if code > 0x7F or not _CONTROL.match(chr(code)))
_HIGH_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")


def pieces_without_controls(pieces: Iterable[str], document: Document) -> Iterator[str]:
    """For decoded text, before a reader looks for its structure."""
    for piece in pieces:
        if _has_controls(piece):
            _warn(document)
            yield _CONTROL.sub(" ", piece)
        else:
            yield piece


def blocks_without_controls(
    batches: Iterable[list[Block]], document: Document, *, verbatim: bool = False
) -> Iterator[list[Block]]:
    """For what a reader has written, from a binary file or from escapes such as `&#1;`.

    `verbatim` blocks are cut from text that has been checked, so only the title needs a look.
    """
    for batch in batches:
        if document.title and _has_controls(document.title):
            _warn(document)
            document.title = _CONTROL.sub(" ", document.title).strip() or None
        if not verbatim and _has_controls("".join([block.text for block in batch])):
            _warn(document)
            for block in batch:
                block.text, block.number = _CONTROL.sub(" ", block.text), _CONTROL.sub("", block.number)
                block.title = " ".join(_CONTROL.sub(" ", block.title).split())
        yield batch


def _has_controls(text: str) -> bool:
    """Several times faster than a search for the pattern."""
    data = text.encode(errors="surrogatepass")
    if data.translate(None, _ORDINARY_BYTES):
        return True
    return b"\xc2" in data and bool(_HIGH_CONTROL.search(data))


def _warn(document: Document) -> None:
    document.warn("control_characters", "it has NUL or other control characters, which are read as spaces")
