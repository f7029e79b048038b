"""Evidence recall: how much of a question's gold evidence lies in the first 2,000 tokens retrieved."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import bm25s
import numpy as np

from benchmarks.compare.splitters import Split, cuts_of, tiktoken_encoding

RETRIEVED_TOKENS = 2000


class Question(NamedTuple):
    text: str
    evidence: list[tuple[str, int, int]]
    """A file's name and a range of its text."""


class QuestionSet(NamedTuple):
    name: str
    documents: dict[str, str]
    questions: list[Question]


class Passage(NamedTuple):
    file: str
    start: int
    prefix: str
    content: str


Retriever = Callable[[list[str], list[str]], Iterable[np.ndarray]]
"""Queries and texts in; for each query, the score of each text out."""


def question_sets(folder: Path) -> Iterator[QuestionSet]:
    chroma = folder / "chunking_evaluation"
    with (chroma / "questions_df.csv").open(encoding="utf-8", newline="") as file:
        questions = [
            Question(
                row["question"],
                [
                    (f"{row['corpus_id']}.md", s["start_index"], s["end_index"])
                    for s in json.loads(row["references"])
                ],
            )
            for row in csv.DictReader(file)
        ]
    yield _question_set("Chroma", chroma / "corpora", questions)
    legal = folder / "legalbench_rag"
    for name, stem in (("ContractNLI", "contractnli"), ("PrivacyQA", "privacy_qa")):
        tests = json.loads((legal / "benchmarks" / f"{stem}.json").read_bytes())["tests"]
        questions = [
            Question(
                test["query"], [(snippet["file_path"], *snippet["span"]) for snippet in test["snippets"]]
            )
            for test in tests
        ]
        yield _question_set(name, legal / "corpus", questions)


def _question_set(name: str, folder: Path, questions: list[Question]) -> QuestionSet:
    files = sorted({file for question in questions for file, _, _ in question.evidence})
    texts = {file: (folder / file).read_text(encoding="utf-8") for file in files}
    # Gold offsets count a BOM, which chunkmill's spans do not.
    return QuestionSet(name, {file: text.replace("\ufeff", " ") for file, text in texts.items()}, questions)


def passages_of(questions: QuestionSet, make: Callable[[int, bool], Split], size: int) -> list[Passage]:
    splits = {markdown: make(size, markdown) for markdown in (True, False)}
    return [
        Passage(file, cut.start, cut.context and f"{cut.context}\n\n", text[cut.start : cut.end])
        for file, text in questions.documents.items()
        for cut in cuts_of(text, splits[file.endswith(".md")](text))
    ]


def with_file_names(passages: list[Passage]) -> list[Passage]:
    names = (re.sub(r"[\W_]+", " ", unquote(Path(passage.file).stem)) for passage in passages)
    return [p._replace(prefix=f"{name}\n{p.prefix}") for name, p in zip(names, passages, strict=True)]


def bm25(queries: list[str], texts: list[str]) -> Iterator[np.ndarray]:
    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)
    for words in bm25s.tokenize(queries, return_ids=False, show_progress=False):
        yield index.get_scores(words) if words else np.zeros(len(texts))


def recalls(questions: QuestionSet, passages: list[Passage], retriever: Retriever) -> np.ndarray:
    """Each question's recall in percent. One index holds all the set's documents."""
    texts = [passage.prefix + passage.content for passage in passages]
    tokens = [tiktoken_encoding().encode_ordinary(text) for text in texts]
    scores = retriever([question.text for question in questions.questions], texts)
    return np.array(
        [
            _recall(question, questions.documents, _retrieved(row, passages, tokens))
            for question, row in zip(questions.questions, scores, strict=True)
        ]
    )


def _retrieved(scores: np.ndarray, passages: list[Passage], tokens: list[list[int]]) -> Iterator[Passage]:
    """The best passages. The last is cut short, so that every splitter gets exactly the same allowance."""
    left = RETRIEVED_TOKENS
    for at in np.argsort(-scores, kind="stable"):
        passage = passages[at]
        if len(tokens[at]) >= left:
            yield passage._replace(
                content=tiktoken_encoding().decode(tokens[at][:left])[len(passage.prefix) :]
            )
            return
        left -= len(tokens[at])
        yield passage


def _recall(question: Question, documents: dict[str, str], retrieved: Iterator[Passage]) -> float:
    gold = {
        (file, at)
        for file, start, end in question.evidence
        for at, character in enumerate(documents[file][start:end], start)
        if not character.isspace()
    }
    files = {file for file, _, _ in question.evidence}
    found = {
        (file, at)
        for file, start, _, content in retrieved
        if file in files
        for at in range(start, start + len(content))
    }
    return 100 * len(gold & found) / len(gold)
