"""Runs chunkmill commands and measures them together with the processes that they start."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil

SAMPLE_SECONDS = 0.05


@dataclass
class Usage:
    """CPU and wall time are set when the command ends."""

    cpu_seconds: float = 0
    wall_seconds: float = 0
    peak_bytes: int = 0
    """Of the largest single process, as the kernel recorded it."""
    samples: list[tuple[float, int]] = field(default_factory=list, repr=False)
    """The time, and the resident memory of all the processes together."""
    status: int = 0

    @property
    def peak_mb(self) -> float:
        return self.peak_bytes / 1e6


@contextmanager
def measured(*arguments: object, stop: bool = False, **variables: str) -> Iterator[Usage]:
    """Run a command for the length of the block, then wait for it; with `stop`, after sending SIGTERM."""
    environment = os.environ | {"CHUNKMILL_LOG_LEVEL": "error"} | variables
    command = [sys.executable, "-m", "chunkmill", *map(str, arguments)]
    usage, ended, began = Usage(), threading.Event(), time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    threading.Thread(target=_sample, args=(psutil.Process(process.pid), usage, ended), daemon=True).start()
    try:
        yield usage
    except BaseException:
        stop = True
        raise
    finally:
        if stop:
            process.terminate()
        # The figures of a process that has been waited for include those of its own children.
        _, status, resources = os.wait4(process.pid, 0)
        ended.set()
        process.returncode = usage.status = os.waitstatus_to_exitcode(status)
        usage.wall_seconds = time.monotonic() - began
        usage.cpu_seconds = resources.ru_utime + resources.ru_stime
        usage.peak_bytes = max(
            usage.peak_bytes, resources.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        )


def measure(*arguments: object, allowed: tuple[int, ...] = (0,), **variables: str) -> Usage:
    with measured(*arguments, **variables) as usage:
        pass
    if usage.status not in allowed:
        raise SystemExit(f"chunkmill {arguments[0]} ended with status {usage.status}")
    return usage


def _sample(process: psutil.Process, usage: Usage, ended: threading.Event) -> None:
    family, looks = [process], 0
    while not ended.wait(SAMPLE_SECONDS):
        with suppress(psutil.Error):
            if looks % 10 == 0:
                family = [process, *process.children(recursive=True)]
            looks += 1
            sizes = [member.memory_info().rss for member in family]
            usage.peak_bytes = max(usage.peak_bytes, *sizes)
            usage.samples.append((time.monotonic(), sum(sizes)))
