"""The running service: how soon a file shows, and its memory on a huge file and on many files.

python -m benchmarks.service latency|huge|many [--broker HOST:PORT]
"""

import argparse
import asyncio
import random
import statistics
import tempfile
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

import chunkmill
from benchmarks.pipeline import drained, new_log
from benchmarks.processes import measure, measured
from chunkmill.settings import Settings

MANUAL = Path(__file__).parents[1] / "examples/inbox/guides/pump-manual.md"
DROPS = 20
HUGE_BYTES = 100_000_000
MANY_FILES = 20_000


def manual(number: int) -> str:
    """The example manual, with every section a little different from that of any other number."""
    body = MANUAL.read_text(encoding="utf-8").split("---\n", 2)[2]
    return body.replace("the pump", f"pump {number}").replace("\n## ", f"\n## {number} ")


def subscribe(settings: Settings, topic: str, *, follow: bool) -> AsyncGenerator[chunkmill.Event, None]:
    state = None if settings.broker else settings.state
    return chunkmill.subscribe(
        topic, follow=follow, state=state, broker=settings.broker, prefix=settings.prefix
    )


def latency(bucket: Path, broker: str | None) -> None:
    with new_log(broker) as (settings, flags):
        measure("topics", "create", bucket, *flags)
        with measured("up", bucket, *flags, stop=True):
            seconds = asyncio.run(_time_drops(bucket, settings))
    print(
        f"from the write to a subscriber of chunks.current, {DROPS} files: "
        f"median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s"
    )


async def _time_drops(bucket: Path, settings: Settings) -> list[float]:
    seconds, pauses = [], random.Random(1)
    async with aclosing(subscribe(settings, "chunks.current", follow=True)) as events:
        # The first file waits for start-up, and is not counted.
        for number in range(DROPS + 1):
            began = time.monotonic()
            (bucket / f"{number}.md").write_text(manual(number), encoding="utf-8")
            while (await anext(events)).document_id != f"{number}.md":
                pass
            seconds.append(time.monotonic() - began)
            await asyncio.sleep(pauses.random() if number else 3)
    return seconds[1:]


def huge(bucket: Path, broker: str | None) -> None:
    with (bucket / "huge.md").open("w", encoding="utf-8") as file:
        for number in range(HUGE_BYTES // len(manual(0)) + 1):
            file.write(manual(number))
    usage = drained(bucket, broker)
    print(
        f"one Markdown file of {(bucket / 'huge.md').stat().st_size / 1e6:.0f} MB: "
        f"largest process {usage.peak_mb:.0f} MB, {usage.cpu_seconds:.0f} s CPU"
    )


def many(bucket: Path, broker: str | None) -> None:
    for number in range(MANY_FILES):
        (bucket / f"{number}.md").write_text(manual(number), encoding="utf-8")
    samples = [size for _, size in drained(bucket, broker).samples]
    fifth = len(samples) // 5
    medians = [statistics.median(samples[at * fifth : (at + 1) * fifth]) / 1e6 for at in range(5)]
    print(f"{MANY_FILES:,} files, all processes, by fifths: {', '.join(f'{m:.0f}' for m in medians)} MB")


def main() -> None:
    measures = {function.__name__: function for function in (latency, huge, many)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--broker")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as bucket:
        measures[arguments.measure](Path(bucket), arguments.broker)


if __name__ == "__main__":
    main()
