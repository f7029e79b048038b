"""Suggests handlers for sections that were split by size although their own headings could divide them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from glob import escape as escape_glob
from itertools import groupby

from chunkmill.model.events import Chunk
from chunkmill.model.runs import Run

MANY_HEADINGS = 4
SPECIAL = re.compile(r"[\\.^$*+?{}\[\]|()]")
WORD = re.compile(r"[^\W_]+")


def suggestions(run: Run) -> Iterator[str]:
    """Valid TOML throughout, so that all of it can be pasted."""
    tables: dict[tuple[str, ...], str] = {}
    for original, parts in groupby(
        run.chunks(), lambda chunk: chunk.chunk["metadata"].get("original_chunk_uid")
    ):
        if original is None:
            continue
        counts: Counter[int] = Counter()
        for part in parts:
            counts.update(heading["level"] for heading in part.chunk["metadata"]["subheadings"])
            if part.chunk["metadata"]["chunk_part"] == 1:
                first = part
        deepest = min((level for level, count in counts.items() if count >= MANY_HEADINGS), default=None)
        if deepest:
            chosen = {level: count for level, count in sorted(counts.items()) if level <= deepest}
            tables.setdefault(tuple(first.heading_path), _handler(first, chosen))
    if tables:
        yield (
            f"# Suggested handlers for {_quoted(run.started.document_id)}. Paste them into a profile, below\n"
            f'# the line extend = "rulebook", and pass that file to --profile.'
        )
        yield from tables.values()


def _handler(first: Chunk, counts: dict[int, int]) -> str:
    record, metadata = first.chunk, first.chunk["metadata"]
    words = WORD.findall(record["title"])[:6] or ["Section"]
    name = "".join(word.capitalize() for word in words)[:100]
    path = [SPECIAL.sub(r"\\\g<0>", title) for title in metadata["hierarchy"] or first.heading_path]
    parts, headings = metadata["total_parts"], sum(counts.values())
    return "\n".join(
        [
            f"# Line {metadata['start_line']}: {parts} parts hold {headings} headings.",
            "[[handlers]]",
            f"name = {_quoted(name + 'Handler')}",
            f"book = {_quoted(escape_glob(record['book']))}",
            f"path = [{', '.join(map(_quoted, path))}]",
            f"levels = {list(counts)}",
            f"type = {_quoted('_'.join(words).lower()[:100] + '_entry')}",
        ]
    )


def _quoted(text: str) -> str:
    """A JSON string is a TOML string too, but for the one control character that JSON leaves bare."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
