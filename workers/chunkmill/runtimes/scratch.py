"""This process's spool folder. It holds documents' text, so it must not outlive the process for long."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chunkmill.model.errors import SettingsError
from chunkmill.runtimes.locks import create_locked, is_abandoned

PREFIX = "chunkmill-spool-"


@contextmanager
def spool_folder(parent: Path | None) -> Iterator[Path]:
    """Make every temporary file in one private folder, and clear away those of killed workers."""
    parent = parent or Path(tempfile.gettempdir())
    try:
        parent.mkdir(parents=True, exist_ok=True)
        for other in parent.glob(f"{PREFIX}*"):
            if os.access(other, os.W_OK) and is_abandoned(other / "owner"):
                shutil.rmtree(other, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent)).resolve()
    except OSError as error:
        raise SettingsError(f"the spool folder {parent} cannot be used: {error.strerror}") from None
    previous, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        with create_locked(folder / "owner"):
            yield folder
    finally:
        tempfile.tempdir = previous
        shutil.rmtree(folder, ignore_errors=True)
