"""Exit statuses, and the two output streams."""

import re
import sys

FAILED = 1
USAGE = 2

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Names and text from documents must not steer the terminal."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    say(f"chunkmill: {message}")


def emit(data: bytes) -> None:
    """Data is UTF-8 with `\\n`, whatever the locale."""
    sys.stdout.buffer.write(data)
