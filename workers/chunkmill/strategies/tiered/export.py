"""The JSON document of a letter: its facts, statistics, chunks and warnings."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson

from chunkmill.model.runs import Run


def export_letters(runs: Sequence[Run]) -> Iterator[bytes]:
    """One letter is an object, and any other number an array of them."""
    if len(runs) == 1:
        yield from _letter(runs[0])
        return
    yield b"["
    for number, run in enumerate(runs):
        yield b",\n" if number else b"\n"
        yield from _letter(run)
    yield b"\n]"


def _letter(run: Run) -> Iterator[bytes]:
    facts, completed = run.started.facts, run.completed
    about = {
        "letter_year": facts["letter_year"],
        "source_file": facts["source_file"],
        "processing_timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "chunker_version": run.started.release,
    }
    statistics = {key: value for key, value in completed.statistics.items() if key != "total_tokens"}
    yield b'{\n  "document_metadata": %s,\n  "statistics": %s,\n' % (_json(about, 1), _json(statistics, 1))
    yield b'  "chunks": ['
    for chunk in run.chunks():
        yield (b",\n    " if chunk.index else b"\n    ") + _json(chunk.chunk, 2)
    warnings = [f"{warning.message} [{warning.code}]" for warning in completed.warnings]
    if unlisted := sum(completed.warning_counts.values()) - len(warnings):
        warnings.append(f"{unlisted} more warnings are not listed")
    # An error that no repair mends fails the whole letter, so an exported one has none.
    yield b'\n  ],\n  "warnings": %s,\n  "errors": []\n}' % _json(warnings, 1)


def _json(value: Any, depth: int) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2).replace(b"\n", b"\n" + b"  " * depth)
