"""The whole service beside LangChain's splitter alone, on large files and on small ones."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.compare.isolation import cost_of
from benchmarks.compare.splitters import langchain
from benchmarks.compare.tables import Cell, Table
from benchmarks.pipeline import (
    SMALL_FILES,
    chunk_stage_seconds,
    drained,
    fill_with_copies,
    fill_with_small_files,
)

MEGABYTES = 50


def run(corpus: Path, broker: str | None = None) -> Iterator[Table]:
    runtimes = {"embedded": None} | ({"Kafka": broker} if broker else {})
    with tempfile.TemporaryDirectory() as large_name, tempfile.TemporaryDirectory() as small_name:
        large, small = Path(large_name), Path(small_name)
        megabytes = fill_with_copies(large, corpus, MEGABYTES) / 1e6
        fill_with_small_files(small, corpus)
        peer = sum(sum(cost_of(langchain, sorted(large.glob(kind))).seconds) for kind in ("*.md", "*.txt"))
        large_rows: list[list[Cell]] = [["LangChain's splitter alone", peer, megabytes / peer, 1, None]]
        small_rows: list[list[Cell]] = []
        worker_rows: list[list[Cell]] = []
        for name, address in runtimes.items():
            usage = drained(large, address)
            seconds = usage.cpu_seconds
            large_rows.append(
                [f"chunkmill, {name}", seconds, megabytes / seconds, peer / seconds, usage.peak_mb]
            )
            usage = drained(small, address)
            each = usage.cpu_seconds / SMALL_FILES
            small_rows.append([name, usage.cpu_seconds, usage.wall_seconds, each * 1000, each * 1e7 / 86_400])
            one, two = (chunk_stage_seconds(large, workers, address) for workers in (1, 2))
            worker_rows.append([name, one, two, one / two])
    columns = {
        "CPU, s": "{:.1f}",
        "MB/s": "{:.1f}",
        "times LangChain": "{:.2f}",
        "largest process, MB": "{:.0f}",
    }
    yield Table("pipeline", {"what runs": ""} | columns, large_rows)
    columns = {"CPU, s": "{:.1f}", "wall, s": "{:.1f}", "CPU a file, ms": "{:.2f}"}
    yield Table(
        "small-files", {"runtime": ""} | columns | {"cores for 10 million a day": "{:.2f}"}, small_rows
    )
    columns = {"one worker, s": "{:.1f}", "two workers, s": "{:.1f}", "speed-up": "{:.2f}"}
    yield Table("workers", {"runtime": ""} | columns, worker_rows)
