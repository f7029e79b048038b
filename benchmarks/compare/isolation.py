"""Runs a measurement in a new interpreter, so that no cache and no memory carries over."""

import gc
import multiprocessing
import resource
import signal
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.compare.splitters import Split

SIZE = 512
# Makes every splitter load the code that it needs, for agreements and each form of table too.
WARM_UP = "\n\n".join(
    [
        "# Zq\n\nThis Agreement is with Zq Qz Ltd.",
        "Zq qz. " * 400,
        "| q | z |\n| - | - |\n" + "| 1 | 2 |\n" * 99,
        "<table>\n" + "<tr><td>q</td></tr>\n" * 99 + "</table>",
        "Zq ........ 1 2\n" * 199,
    ]
)


class Cost(NamedTuple):
    seconds: list[float]
    """CPU time for each file."""
    peak_mb: float


def cost_of(
    make: Callable[[int, bool], Split], files: Sequence[Path], *, give_up_after: int = 600
) -> Cost | None:
    """What splitting the files once takes, or None if the time or the memory runs out."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(_split_once, make, files, give_up_after).result()
        except BrokenProcessPool:
            return None


def _split_once(make: Callable[[int, bool], Split], files: Sequence[Path], limit: int) -> Cost:
    # A limit on CPU time would make Linux count that time in ticks, and a small file could then cost nothing.
    signal.alarm(limit)
    split = make(SIZE, files[0].suffix == ".md")
    split(WARM_UP)
    # Imports leave a full collection due, which would fall on whichever file came next.
    gc.collect()
    seconds = []
    for file in files:
        text = file.read_text(encoding="utf-8-sig")
        began = time.process_time()
        chunks: Any = split(text)
        seconds.append(time.process_time() - began)
        del chunks
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, peak / 1e6)
