"""How well the plain-text, HTML and PDF readers recover the structure of real shareholder letters.

python -m benchmarks.reading_letters CORPUS [--details]
"""

import argparse
import csv
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

from chunkmill.model.blocks import Block, BlockKind
from chunkmill.readers import open_document
from chunkmill.text.tables import parse_table, table_layout

# These two patterns are independent of the reader's, so that the measure does not share its mistakes.
LEADER = re.compile(r"\.{4,}|(?:\. ){4,}")
NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
SPEED_SETS = {
    "letters, cleaned": "letters/cleaned/*",
    "letters, aligned": "letters/aligned/*",
    "contracts and policies": "retrieval/legalbench_rag/corpus/*/*",
}


@dataclass
class Share:
    total: int = 0
    failures: list[str] = field(default_factory=list)

    def count(self, passes: bool, what: str) -> None:
        self.total += 1
        if not passes:
            self.failures.append(what)

    @property
    def value(self) -> float:
        return 1 - len(self.failures) / self.total

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.total - len(self.failures):,} of {self.total:,})"


def read(path: Path) -> list[Block]:
    return list(open_document(BytesIO(path.read_bytes()), path.name).blocks())


def listed_headings(corpus: Path) -> dict[str, dict[int, str]]:
    """For each year, the lines that are bold in the original."""
    listed: dict[str, dict[int, str]] = defaultdict(dict)
    with (corpus / "letters/headings.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            listed[row["year"]][int(row["line"])] = row["text"]
    return listed


def heading_scores(corpus: Path) -> tuple[Share, Share]:
    """Recall against the whole list, table titles included, and precision. A wrapped heading counts once."""
    recall, precision = Share(), Share()
    for year, listed in listed_headings(corpus).items():
        blocks = read(corpus / f"letters/cleaned/{year}_cleaned.txt")
        found = {block.line: block.title for block in blocks if block.kind is BlockKind.HEADING}
        for line, text in listed.items():
            if line - 1 not in listed:
                recall.count(line in found, f"{year}:{line} {text}")
        for line, title in found.items():
            precision.count(line in listed, f"{year}:{line} {title}")
    return recall, precision


def leader_scores(corpus: Path) -> tuple[Share, Share]:
    """Of the lines with a leader and then numbers: those in a table, and those with a cell a number."""
    in_table, in_cells = Share(), Share()
    for path in sorted(corpus.glob("letters/*/*.txt")):
        for block in read(path):
            rows = _rows_by_line(block) if block.kind is BlockKind.TABLE else {}
            for index, line in enumerate(block.text.split("\n")):
                tail = LEADER.split(line, maxsplit=1)[1:]
                # A bracketed digit after a number is a footnote mark.
                numbers = NUMBER.findall(re.sub(r"(?<=\S)\(\d\)", "", tail[0])) if tail else []
                if numbers and NUMBER.search(line.rstrip()[-8:]):
                    where = f"{path.parent.name}/{path.name}:{block.line + index}"
                    in_table.count(index in rows, where)
                    cells = (first[0] for cell in rows.get(index, []) if (first := NUMBER.search(cell)))
                    in_cells.count(all(number in cells for number in numbers), where)
    return in_table, in_cells


def _rows_by_line(block: Block) -> dict[int, list[str]]:
    """The row that each line of a table belongs to; none for a line of the header."""
    starts = table_layout(block.text, block.form).row_starts
    firsts = [block.text.count("\n", 0, start) for start in starts]
    rows = dict(zip(firsts, parse_table(block.text, block.form).rows, strict=True))
    row: list[str] = []
    return {index: (row := rows.get(index, row)) for index in range(block.text.count("\n") + 1)}


def rendition_scores(corpus: Path, path: Path) -> tuple[Share, Share]:
    """For a letter as HTML or PDF: the words of both text versions that appear, and the headings found."""
    year, blocks = path.stem, read(path)
    cleaned, aligned = (
        _words((corpus / "letters" / name).read_text(encoding="utf-8"))
        for name in (f"cleaned/{year}_cleaned.txt", f"aligned/{year}.txt")
    )
    words, present = Share(), _words("".join(block.text for block in blocks))
    for word in sorted(cleaned & aligned):
        words.count(word in present, word)
    headings, listed = Share(), listed_headings(corpus)[year]
    titles = {_bare(block.title) for block in blocks if block.kind is BlockKind.HEADING}
    for line, text in listed.items():
        wrapped = listed.get(line - 1, "") + text + listed.get(line + 1, "")
        headings.count(_bare(wrapped) in titles, text)
    return words, headings


def renditions(corpus: Path) -> list[Path]:
    return sorted([*corpus.glob("html/*"), *corpus.glob("pdf/*")])


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{4,}", text.lower()))


def _bare(title: str) -> str:
    return re.sub(r"[\W_]", "", title).lower()


def megabytes_a_second(paths: list[Path]) -> float:
    """By CPU time, from bytes to blocks, taking each file's best of five."""
    seconds = 0.0
    for path in paths:
        times = []
        for _ in range(5):
            started = time.process_time()
            read(path)
            times.append(time.process_time() - started)
        seconds += min(times)
    return sum(path.stat().st_size for path in paths) / seconds / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--details", action="store_true", help="list what each measure counts against us")
    arguments = parser.parse_args()
    corpus = arguments.corpus
    names = ("heading recall", "heading precision", "leader lines in a table", "with each number in a cell")
    shares = dict(zip(names, (*heading_scores(corpus), *leader_scores(corpus)), strict=True))
    for path in renditions(corpus):
        shares[f"{path.name} words"], shares[f"{path.name} headings"] = rendition_scores(corpus, path)
    for name, share in shares.items():
        print(f"{name:28} {share}")
        if arguments.details:
            print("".join(f"    {failure}\n" for failure in share.failures), end="")
    for name, pattern in SPEED_SETS.items():
        print(f"{name:28} {megabytes_a_second(sorted(corpus.glob(pattern))):.0f} MB/s")


if __name__ == "__main__":
    main()
