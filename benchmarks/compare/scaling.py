"""CPU time at ten times the size. Linear is 10."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.compare.isolation import cost_of
from benchmarks.compare.samples import MARKDOWN, files_in, joined, write_copies
from benchmarks.compare.splitters import OURS, SPLITTERS, Split
from benchmarks.compare.tables import Cell, Table
from chunkmill import chunk_text
from chunkmill.profiles.loader import built_in_names

SAMPLE_CHARS = 400_000
ROUNDS = 5
PATIENCE_SECONDS = 60


def under_profile(profile: str, size: int, markdown: bool) -> Split:
    """All three stages. A profile may want a year in the document's name."""
    return partial(chunk_text, profile=profile, document_id="2020.md")


def run(corpus: Path) -> Iterator[Table]:
    trials = {f"{OURS}, `{name}`": partial(under_profile, name) for name in built_in_names()}
    trials |= {name: make for name, make in SPLITTERS.items() if name != OURS}
    speech = joined(files_in(corpus, ("retrieval/*/corpora/state_of_the_union.md",)))
    shapes = {"manuals": joined(files_in(corpus, MARKDOWN)), "one long section": speech * 10}
    with tempfile.TemporaryDirectory() as folder:
        pairs = [_pair(Path(folder), name, text[:SAMPLE_CHARS]) for name, text in shapes.items()]
        rows: list[list[Cell]] = [
            [name, *(_growth(make, *pair) for pair in pairs)] for name, make in trials.items()
        ]
    yield Table("scaling", {"splitter": ""} | dict.fromkeys(shapes, "{:.1f}"), rows)


def _pair(folder: Path, name: str, text: str) -> tuple[Path, Path]:
    """One copy of the text and ten, so that both files are of the same stuff."""
    text = text.rpartition("\n\n")[0] + "\n\n"
    small = write_copies(folder / f"{name} 1.md", text, copies=1)
    return small, write_copies(folder / f"{name} 10.md", text, copies=10)


def _growth(make: Callable[[int, bool], Split], small: Path, large: Path) -> Cell:
    times: dict[Path, list[float]] = {small: [], large: []}
    for file in [small, large] * ROUNDS:
        cost = cost_of(make, [file], give_up_after=PATIENCE_SECONDS)
        if cost is None:
            return f"over {PATIENCE_SECONDS} s"
        times[file] += cost.seconds
    return min(times[large]) / min(times[small])
