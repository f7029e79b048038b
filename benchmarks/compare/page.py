"""Keeps docs/benchmarks.md and its plot in step with the newest figures."""

import json
import re
from dataclasses import asdict
from pathlib import Path

from benchmarks.compare.splitters import OURS, SPLITTERS
from benchmarks.compare.tables import Table, shown

FIGURES = Path(__file__).with_name("figures.json")
PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
PLOT = PAGE.with_suffix(".svg")
# A table, its column, and the panel's title.
PANELS = (
    ("speed", 1, "Markdown, MB/s\n(more is better)"),
    ("speed", 2, "Plain text, MB/s\n(more is better)"),
    ("memory", 1, "Peak MB on a 50 MB file\n(less is better)"),
    ("edits", 2, "New chunks after an edit\n(fewer is better)"),
)


def publish(table: Table) -> None:
    """Replaces this table alone, so that a section can be run again by itself."""
    stored = json.loads(FIGURES.read_bytes())
    stored[table.name] = asdict(table)
    lines = [f"{json.dumps(name)}: {json.dumps(fields)}" for name, fields in stored.items()]
    FIGURES.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    place = re.compile(rf"(<!-- {table.name} -->\n)(?:\|.*\n)*")
    text, found = place.subn(lambda mark: f"{mark[1]}{table.markdown()}\n", PAGE.read_text(encoding="utf-8"))
    if not found:
        raise SystemExit(f"{PAGE} has no place marked <!-- {table.name} -->")
    PAGE.write_text(text, encoding="utf-8")


def plot() -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    tables = {name: Table(**fields) for name, fields in json.loads(FIGURES.read_bytes()).items()}
    figure = Figure(figsize=(11, 2.8), layout="constrained")
    names = list(reversed(SPLITTERS))
    colours = ["#1f6feb" if name == OURS else "#afb8c1" for name in names]
    for axes, (table, column, title) in zip(
        figure.subplots(1, len(PANELS), sharey=True), PANELS, strict=True
    ):
        cells = {row[0]: row[column] for row in tables[table].rows}
        form = list(tables[table].columns.values())[column]
        bars = axes.barh(names, [0 if isinstance(cells[n], str) else cells[n] for n in names], color=colours)
        axes.bar_label(bars, [shown(cells[name], form) for name in names], padding=3)
        axes.set_title(title, fontsize=10, loc="left")
        axes.margins(x=0.25)
        axes.set_xticks([])
        axes.tick_params(left=False)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "chunkmill"}):
        figure.savefig(PLOT, metadata={"Date": None})
