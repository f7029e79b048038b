"""What full chunks gain in BM25 recall on legal documents, and what they cost after an edit."""

import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean
from urllib.parse import unquote

from benchmarks.compare.edits import DOCUMENTS, new_chunks
from benchmarks.compare.isolation import SIZE
from benchmarks.compare.retrieval import Passage, bm25, passages_of, question_sets, recalls
from benchmarks.compare.splitters import OURS, Split, chunkmill, semchunk
from benchmarks.compare.tables import Cell, Table
from chunkmill.text.tokens import count_each

# The budget at which a peer's chunks are about as large as ours.
MATCHED_SIZE = 340


def run(corpus: Path) -> Iterator[Table]:
    _, *legal = question_sets(corpus / "retrieval")
    speech = (corpus / DOCUMENTS["speech"]).read_text(encoding="utf-8-sig")
    rows: list[list[Cell]] = []
    with tempfile.TemporaryDirectory() as folder:
        trials = [
            (OURS, chunkmill, SIZE),
            *((f"{OURS}, `min_tokens = {n}`", _with_minimum(n, Path(folder)), SIZE) for n in (256, 384)),
            ("semchunk", semchunk, SIZE),
            (f"semchunk at {MATCHED_SIZE} tokens", semchunk, MATCHED_SIZE),
        ]
        for name, make, size in trials:
            found = [(questions, passages_of(questions, make, size)) for questions in legal]
            tokens = mean(count_each([passage.content for _, passages in found for passage in passages]))
            plain = [recalls(questions, passages, bm25).mean() for questions, passages in found]
            named = [recalls(questions, _named(passages), bm25).mean() for questions, passages in found]
            _, new, _ = new_chunks(speech, make(size, True))
            rows.append([name, tokens, *plain, *named, new])
    sets = [questions.name + how for how in ("", ", with file names") for questions in legal]
    columns = {"splitter": "", "mean tokens": "{:.0f}"} | dict.fromkeys(sets, "{:.1f}")
    yield Table("fullness", columns | {"new chunks after an edit": "{:.2f}"}, rows)


def _with_minimum(tokens: int, folder: Path) -> Callable[[int, bool], Split]:
    profile = folder / f"{tokens}.toml"
    profile.write_text(f'extend = "default"\n[sizes]\nmin_tokens = {tokens}\n')
    return lambda size, markdown: partial(chunkmill(size, markdown), profile=profile)


def _named(passages: list[Passage]) -> list[Passage]:
    names = (re.sub(r"[\W_]+", " ", unquote(Path(passage.file).stem)) for passage in passages)
    return [p._replace(prefix=f"{name}\n{p.prefix}") for name, p in zip(names, passages, strict=True)]
