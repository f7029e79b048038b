"""Writes runs out as JSON, JSON Lines or CSV."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from chunkmill.model.codec import encode
from chunkmill.model.errors import SettingsError
from chunkmill.model.runs import Run
from chunkmill.strategies.contract import Strategy


def exported(runs: Iterable[Run], strategy: Strategy[Any], format: str) -> Iterator[bytes]:
    if format == "jsonl":
        return (encode(chunk) + b"\n" for run in runs for chunk in run.chunks())
    if format == "csv":
        from chunkmill.ops.spreadsheet import spreadsheet

        return spreadsheet(runs, strategy)
    return _ending_in_newline(strategy.export(list(runs)))


def _ending_in_newline(pieces: Iterable[bytes]) -> Iterator[bytes]:
    piece = b""
    for piece in pieces:
        yield piece
    if not piece.endswith(b"\n"):
        yield b"\n"


def write_file(path: Path, pieces: Iterable[bytes]) -> None:
    """An earlier file stays as it was unless the new one is complete."""
    is_device = path.is_symlink() or (path.exists() and not path.is_file())
    draft = path if is_device else path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                if not is_device and path.exists():
                    shutil.copymode(path, draft)
                file.writelines(pieces)
            if not is_device:
                draft.replace(path)
        finally:
            if not is_device:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise SettingsError(f"{path} cannot be written: {error.strerror}") from None
