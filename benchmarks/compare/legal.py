"""Where the BM25 figures on the legal sets come from: the parties, the chunks' size, and chance."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.compare.edits import DOCUMENTS, new_chunks
from benchmarks.compare.isolation import SIZE
from benchmarks.compare.recall import Passage, QuestionSet, bm25, passages_of, question_sets, recalls
from benchmarks.compare.splitters import OURS, SPLITTERS, Split, chunkmill, semchunk
from benchmarks.compare.tables import Cell, Table
from chunkmill.enrichment import find_parties
from chunkmill.text.tokens import count_each

NO_PARTIES = "[context]\nparties = false\n"
# The budget at which a peer's chunks are about as large as ours.
MATCHED_SIZE = 350
BUDGETS = range(SIZE - 50, SIZE + 51, 10)


def run(corpus: Path) -> Iterator[Table]:
    _, contracts, policies = question_sets(corpus / "retrieval")
    yield _causes(contracts, (corpus / DOCUMENTS["speech"]).read_text(encoding="utf-8-sig"))
    yield _chance(policies)


def _causes(contracts: QuestionSet, speech: str) -> Table:
    rows: list[list[Cell]] = []
    with tempfile.TemporaryDirectory() as folder:
        bare = _with_tables(Path(folder, "bare.toml"), NO_PARTIES)
        full = _with_tables(Path(folder, "full.toml"), f"{NO_PARTIES}[sizes]\nmin_tokens = 384\n")
        trials = [
            (OURS, chunkmill, SIZE, list),
            (f"{OURS}, `parties = false`", bare, SIZE, list),
            (f"{OURS}, `parties = false`, `min_tokens = 384`", full, SIZE, list),
            ("semchunk", semchunk, SIZE, list),
            (f"semchunk at {MATCHED_SIZE} tokens", semchunk, MATCHED_SIZE, list),
            (
                f"semchunk, given the parties that {OURS} finds",
                semchunk,
                SIZE,
                partial(_with_parties, contracts),
            ),
        ]
        for name, make, size, labelled in trials:
            passages = labelled(passages_of(contracts, make, size))
            tokens = mean(count_each([passage.content for passage in passages]))
            _, new, _ = new_chunks(speech, make(size, True))
            rows.append([name, tokens, recalls(contracts, passages, bm25).mean(), new])
    columns = {"splitter": "", "mean tokens": "{:.0f}", "ContractNLI, BM25": "{:.1f}"}
    return Table("contracts", columns | {"new chunks after an edit": "{:.2f}"}, rows)


def _chance(policies: QuestionSet) -> Table:
    rows: list[list[Cell]] = []
    for name, make in SPLITTERS.items():
        found = [float(recalls(policies, passages_of(policies, make, size), bm25).mean()) for size in BUDGETS]
        rows.append([name, min(found), mean(found), max(found)])
    return Table("policies", {"splitter": ""} | dict.fromkeys(["lowest", "mean", "highest"], "{:.1f}"), rows)


def _with_tables(profile: Path, tables: str) -> Callable[[int, bool], Split]:
    profile.write_text(f'extend = "default"\n{tables}')
    return lambda size, markdown: partial(chunkmill(size, markdown), profile=profile)


def _with_parties(questions: QuestionSet, passages: list[Passage]) -> list[Passage]:
    parties = {file: ", ".join(find_parties(text)) for file, text in questions.documents.items()}
    return [p._replace(prefix=parties[p.file] and f"{parties[p.file]}\n\n") for p in passages]
