"""A bucket of many small files: the restart, the idle watcher, and edits during a replay of them all.

python -m benchmarks.large_bucket [--files N] [--idle-seconds S] [--broker HOST:PORT]
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from contextlib import aclosing
from pathlib import Path

import psutil

from benchmarks.pipeline import new_log
from benchmarks.processes import measure, measured
from chunkmill.model.log import Log
from chunkmill.model.messages import SUBJECT
from chunkmill.model.topics import CURRENT
from chunkmill.runtimes import open_runtime
from chunkmill.settings import Settings

START_UP_SECONDS = 20
SECONDS_BETWEEN_EDITS = 2


def name_of(number: int) -> str:
    return f"{number // 500}/{number}.md"


def write(bucket: Path, number: int, remark: str = "It runs well.") -> None:
    path = bucket / name_of(number)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"# Pump {number}\n\nPump {number} was serviced in week {number % 52}. {remark}\n")


async def time_an_edit(log: Log, bucket: Path, number: int) -> float:
    """From the write until its chunk can be read on chunks.current."""
    ends = {partition: extent.end for partition, extent in (await log.extents(CURRENT)).items()}
    began = time.monotonic()
    write(bucket, number, f"Edited at {began}.")
    async with aclosing(log.read(CURRENT, ends, follow=True)) as batches:
        async for batch in batches:
            if any(record.headers[SUBJECT] == name_of(number) for record in batch):
                break
    return time.monotonic() - began


async def restart_and_replay(bucket: Path, files: int, settings: Settings, flags: list[object]) -> None:
    async with open_runtime(settings) as log:
        with measured("up", bucket, *flags, stop=True):
            print(f"restart, until an edit is published: {await time_an_edit(log, bucket, 0):.1f} s")
            replay = asyncio.create_task(asyncio.to_thread(measure, "replay", *flags))
            seconds: list[float] = []
            while not (await asyncio.wait([replay], timeout=SECONDS_BETWEEN_EDITS))[0]:
                seconds.append(await time_an_edit(log, bucket, len(seconds) * 7919 % files))
    print(f"replay of all: {replay.result().wall_seconds:.0f} s")
    if seconds:
        median, worst = statistics.median(seconds), max(seconds)
        print(f"{len(seconds)} edits during it: median {median:.1f} s, worst {worst:.1f} s")


def idle(bucket: Path, seconds: float, flags: list[object]) -> None:
    with measured("worker", "watch", bucket, *flags, stop=True):
        (watcher,) = psutil.Process().children()
        time.sleep(START_UP_SECONDS)
        share = watcher.cpu_percent(seconds)
        print(f"idle watcher: {share:.1f}% of a core, {watcher.memory_info().rss / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--idle-seconds", type=float, default=240)
    parser.add_argument("--broker")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, new_log(arguments.broker) as (settings, flags):
        bucket = Path(folder)
        for number in range(arguments.files):
            write(bucket, number)
        first = measure("up", bucket, "--once", *flags)
        print(f"{arguments.files:,} files: {first.wall_seconds:.0f} s, {first.cpu_seconds:.0f} s CPU")
        asyncio.run(restart_and_replay(bucket, arguments.files, settings, flags))
        idle(bucket, arguments.idle_seconds, flags)


if __name__ == "__main__":
    main()
