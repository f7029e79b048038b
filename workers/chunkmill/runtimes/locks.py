"""File locks. The kernel releases one when its process dies, however that happens."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def held(path: Path) -> Iterator[None]:
    """Wait for the lock."""
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def try_lock(path: Path) -> BinaryIO | None:
    """The open file, whose closing unlocks it, or None if someone else has the lock."""
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def create_locked(path: Path) -> BinaryIO:
    """A new file that nobody can ever find unlocked while this process lives."""
    draft = path.with_name(f".{path.name}")
    file = draft.open("ab")
    fcntl.flock(file, fcntl.LOCK_EX)
    draft.rename(path)
    return file


def is_abandoned(path: Path) -> bool:
    """Whether the file is there and its owner is not."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError, PermissionError):
        return False
    return True
