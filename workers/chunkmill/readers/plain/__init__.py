"""Finds the structure of plain text: paragraphs, headings, lists, tables, footnotes and page breaks."""

from collections.abc import Iterable, Iterator

from chunkmill.model.blocks import Block, Document
from chunkmill.model.limits import Limits
from chunkmill.readers.plain.scanner import Scanner
from chunkmill.readers.plain.window import Feed

WINDOW_CHARS = 128 * 1024
MOST_HELD_CHARS = 4 * 1024 * 1024
MOST_HELD_LINES = 150_000
"""A table or a run of blank lines that outgrows either goes on in another block, so memory stays bounded."""


def read_plain(pieces: Iterable[str], document: Document, limits: Limits) -> Iterator[list[Block]]:
    feed, scanner = Feed(pieces, limits), Scanner(limits)
    held = ""
    while not feed.ended:
        # Doubling keeps the time linear while one long block stays open.
        text = held + feed.take(max(WINDOW_CHARS, len(held)))
        is_full = len(text) > MOST_HELD_CHARS or (
            len(held) > WINDOW_CHARS and text.count("\n") > MOST_HELD_LINES
        )
        blocks = scanner.scan(text, to_end=feed.ended or is_full)
        held = text[blocks[-1].end - blocks[0].start :] if blocks else text
        if blocks:
            yield blocks
