from itertools import pairwise
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from chunkmill.model.blocks import Document
from chunkmill.model.findings import Findings
from chunkmill.model.limits import Limits
from chunkmill.profiles import load_profile
from chunkmill.readers.markdown import read_markdown
from chunkmill.readers.plain import read_plain
from tests.support.chunking import blocks_of, chunks_of
from tests.support.invariants import checked_chunks
from tests.support.prose import paragraphs, sentences, table

SCRAPS = [
    "\n",
    "\n\n",
    " ",
    "    ",
    "\t",
    "\xa0",
    "\u3000",
    "> ",
    "- ",
    "1. ",
    "```\n",
    "---\n",
    "山川。",
    "🦉",
    "|",
]
PARTS = st.one_of(
    st.builds(sentences, st.integers(1, 12), st.integers(0, 99)),
    st.builds(
        lambda level, words: f"\n{'#' * level} {'Title ' * words}\n", st.integers(1, 4), st.integers(0, 9)
    ),
    st.builds(lambda rows: f"\n\n{table(rows)}\n", st.integers(0, 15)),
    st.builds(lambda lines: "\n```\n" + "  call(x);\n" * lines + "```\n", st.integers(0, 30)),
    st.builds(str.__mul__, st.sampled_from(SCRAPS), st.sampled_from([1, 1, 2, 40])),
    st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=20),
)
DOCUMENTS = st.lists(PARTS, min_size=5, max_size=40).map(lambda parts: "Start\n" + "".join(parts))
BUDGETS = st.sampled_from([16, 40, 64, 128, 512])


def cut(read, budget):
    strategy = load_profile("default", max_tokens=budget).strategy
    return list(strategy.cut(Document("doc", "markdown", read), {}, Findings()))


@settings(max_examples=120)
@given(DOCUMENTS, BUDGETS)
def test_any_document_keeps_the_invariants(text, budget):
    assert checked_chunks(text, max_tokens=budget)


@given(DOCUMENTS, BUDGETS, st.sampled_from([read_markdown, read_plain]), st.data())
def test_how_the_text_is_cut_into_pieces_never_changes_the_chunks(text, budget, reader, data):
    ends = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=30)))
    pieces = [text[start:end] for start, end in pairwise([0, *ends, len(text)])]
    whole = cut(lambda document: reader([text], document, Limits()), budget)
    assert cut(lambda document: reader(pieces, document, Limits()), budget) == whole
    assert cut(lambda document: reader(list(text), document, Limits()), budget) == whole


@given(DOCUMENTS, BUDGETS, st.integers(1, 7))
def test_how_the_blocks_are_batched_never_changes_the_chunks(text, budget, size):
    blocks = blocks_of(text)
    batches = [blocks[at : at + size] for at in range(0, len(blocks), size)]
    assert cut(lambda _: iter(batches), budget) == cut(lambda _: iter([blocks]), budget)


def test_chunks_come_out_before_the_document_is_read_to_its_end():
    unread = iter([[block] for block in blocks_of(paragraphs(200))])
    next(load_profile("default").strategy.cut(Document("doc", "markdown", lambda _: unread), {}, Findings()))
    assert len(list(unread)) > 150


def test_an_inserted_paragraph_changes_few_keys():
    original, chance, new_keys = paragraphs(250).split("\n\n"), Random(0), []
    before = {chunk.key for chunk in chunks_of("\n\n".join(original), enrich=False)}
    for trial in range(20):
        at = chance.randrange(len(original))
        edited = "\n\n".join([*original[:at], sentences(4, trial), *original[at:]])
        new_keys.append(len({chunk.key for chunk in chunks_of(edited, enrich=False)} - before))
    assert 1 <= sum(new_keys) / len(new_keys) <= 2
    assert max(new_keys) <= 6
