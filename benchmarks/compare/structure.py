"""How well the chunks of real Markdown respect its structure, as markdown-it-py reads it."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from benchmarks.compare.isolation import SIZE
from benchmarks.compare.samples import MARKDOWN, files_in
from benchmarks.compare.splitters import SPLITTERS, Cut, chonkie_by_headings, cuts_of, tiktoken_encoding
from benchmarks.compare.tables import Cell, Table

TINY_TOKENS = 50
HTML_TABLE = re.compile(r"\s*<table\b.*</table>\s*", re.DOTALL)
TRIALS = SPLITTERS | {"chonkie, headings first": chonkie_by_headings}


class Unit(NamedTuple):
    kind: str
    """table or fence, if it fits with its heading path and the headings directly above it; else bare."""
    start: int
    end: int


class Outline(NamedTuple):
    text: str
    units: list[Unit]
    """The tables and fences that fit in the budget."""
    headings: list[tuple[int, int]]


def run(corpus: Path) -> Iterator[Table]:
    outlines = [_outline(file.read_text(encoding="utf-8-sig")) for file in files_in(corpus, MARKDOWN)]
    units = Counter(unit.kind for outline in outlines for unit in outline.units)
    rows: list[list[Cell]] = []
    for name, make in TRIALS.items():
        split, faults = make(SIZE, True), Counter[str]()
        for outline in outlines:
            faults.update(_faults(outline, cuts_of(outline.text, split(outline.text))))
        shares = [faults[fault] / faults["chunk"] for fault in ("on heading", "tiny", "over")]
        rows.append([name, faults["chunk"], faults["table"], faults["fence"], faults["bare"], *shares])
    counts = [
        "chunks",
        f"tables cut, of {units['table']:,}",
        f"fences cut, of {units['fence']:,}",
        f"tight fits cut, of {units['bare']}",
    ]
    shares = ["end on a heading", f"under {TINY_TOKENS} tokens", "over the budget"]
    columns = {"splitter": ""} | dict.fromkeys(counts, "{:,}") | dict.fromkeys(shares, "{:.1%}")
    yield Table("structure", columns, rows)


def _tokens(text: str) -> int:
    return len(tiktoken_encoding().encode_ordinary(text))


def _outline(text: str) -> Outline:
    lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    outline, path, lead = Outline(text, [], []), {}, None
    parsed = MarkdownIt("commonmark").enable("table").parse(text)
    for at, token in enumerate(parsed):
        if not token.map or token.type == "inline":
            continue
        raw = text[lines[token.map[0]] : lines[token.map[1]]]
        start, end = (
            lines[token.map[0]] + len(raw) - len(raw.lstrip()),
            lines[token.map[0]] + len(raw.rstrip()),
        )
        if token.type == "heading_open" and not token.level:
            outline.headings.append((start, end))
            path = {tag: title for tag, title in path.items() if tag < token.tag}
            path[token.tag] = parsed[at + 1].content
            lead = start if lead is None else lead
            continue
        is_table = token.type == "table_open" or (token.type == "html_block" and HTML_TABLE.fullmatch(raw))
        if (is_table or token.type == "fence") and _tokens(text[start:end]) <= SIZE:
            headed = f"{' > '.join(path.values())}\n\n{text[start if lead is None else lead : end]}"
            kind = "bare" if _tokens(headed) > SIZE else "table" if is_table else "fence"
            outline.units.append(Unit(kind, start, end))
        lead = None
    return outline


def _faults(outline: Outline, cuts: list[Cut]) -> Iterator[str]:
    starts = [cut.start for cut in cuts]
    for unit in outline.units:
        if cuts[bisect_right(starts, unit.start) - 1].end < unit.end:
            yield unit.kind
    for cut in cuts:
        content = outline.text[cut.start : cut.end]
        before = bisect_left(outline.headings, (cut.end,))
        yield "chunk"
        if before and cut.end <= outline.headings[before - 1][1] and cut is not cuts[-1]:
            yield "on heading"
        if _tokens(content) < TINY_TOKENS:
            yield "tiny"
        if _tokens(f"{cut.context}\n\n{content}" if cut.context else content) > SIZE:
            yield "over"
