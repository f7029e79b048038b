"""Peak memory on one large Markdown file."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.compare.isolation import cost_of
from benchmarks.compare.samples import MARKDOWN, files_in, joined, write_copies
from benchmarks.compare.splitters import OURS, SPLITTERS
from benchmarks.compare.tables import Cell, Table
from benchmarks.processes import measure

PATIENCE_SECONDS = 120


def run(corpus: Path) -> Iterator[Table]:
    text = joined(files_in(corpus, MARKDOWN))
    copies = round(50e6 / len(text.encode()))
    with tempfile.TemporaryDirectory() as folder:
        small, large = (write_copies(Path(folder, f"{times}.md"), text, copies * times) for times in (1, 5))
        peaks = [measure("chunk", file, "--format", "jsonl").peak_mb for file in (small, large)]
        rows: list[list[Cell]] = [[OURS, *peaks]]
        for name, make in SPLITTERS.items():
            cost = cost_of(make, [small], give_up_after=PATIENCE_SECONDS)
            peak = cost.peak_mb if cost else f"not done in {PATIENCE_SECONDS} s"
            rows.append([f"{OURS}, `chunk_text`" if name == OURS else name, peak, None])
        sizes = [f"MB, on {file.stat().st_size / 1e6:.0f} MB" for file in (small, large)]
    yield Table("memory", {"splitter": ""} | dict.fromkeys(sizes, "{:.0f}"), rows)
