"""The plain-text reader's time and memory on hostile shapes, at one size and at four times that size.

python -m benchmarks.reading_shapes [--megabytes N] [SHAPE ...]
"""

import argparse
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

from chunkmill.model.blocks import Document
from chunkmill.model.errors import DocumentError
from chunkmill.model.limits import Limits
from chunkmill.readers.plain import read_plain

PIECE_CHARS = 64 * 1024
SHAPES = {
    "log": "2021-03-04 10:15:01 INFO GET /berths/7 200 512\n",
    "one-line": "All work and no play makes a dull line. ",
    "spaces": " ",
    "blank-lines": "\n",
    "headings": "Harbour Works\n\nThe board agreed to dredge the outer channel before winter.\n\n",
    "table": "North Quay . . . . . . 12 1,200 (30)\n",
    "lone-numbers": "12\n\n",
    "quotes": "> " * 10_000 + "deep\n",
    "items": "- a\n",
    "dots": ". " * 190 + "x\n",
    "rules": "=====\n",
    "form-feeds": "\f\n",
}


def pieces(unit: str, chars: int) -> Iterator[str]:
    piece = unit * max(PIECE_CHARS // len(unit), 1)
    return repeat(piece, chars // len(piece))


def read(shape: str, megabytes: float) -> tuple[str, float, float]:
    """How it ends, its CPU seconds, and the process's peak memory in MB."""
    started = time.process_time()
    document = Document(shape, "text", lambda opened: read_plain(text, opened, Limits()))
    text = pieces(SHAPES[shape], int(megabytes * 1e6))
    try:
        outcome = f"{sum(map(len, document.batches())):,} blocks"
    except DocumentError as error:
        outcome = error.code
    return outcome, time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), metavar="SHAPE")
    parser.add_argument("--megabytes", type=float, default=20)
    arguments = parser.parse_args()
    for shape in arguments.shapes:
        with ProcessPoolExecutor(1) as fresh:
            _, quarter, _ = fresh.submit(read, shape, arguments.megabytes / 4).result()
            outcome, seconds, peak = fresh.submit(read, shape, arguments.megabytes).result()
        growth = seconds / quarter
        print(f"{shape:13} {outcome:>18} {seconds:6.2f} s, {growth:4.1f} times a quarter; {peak:.0f} MB")


if __name__ == "__main__":
    main()
