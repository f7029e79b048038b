"""What the strategies' JSON files have in common."""

from collections.abc import Iterable, Iterator


def json_array(values: Iterable[bytes]) -> Iterator[bytes]:
    """Each value begins a line. No more than one is held."""
    is_empty = True
    for value in values:
        yield (b"[\n" if is_empty else b",\n") + value
        is_empty = False
    yield b"[]\n" if is_empty else b"\n]\n"
