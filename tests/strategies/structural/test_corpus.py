import random

import pytest

from tests.support.chunking import chunks_of
from tests.support.invariants import checked_chunks


def test_real_documents_keep_every_invariant_and_few_chunks_are_tiny(corpus):
    paths = [
        *corpus.glob("markdown/*.md"),
        *corpus.glob("rulebooks/**/*.md"),
        *corpus.glob("letters/cleaned/*"),
    ]
    sizes = [chunk.token_count for path in paths for chunk in checked_chunks(path.read_bytes(), path.name)]
    assert len(sizes) > 1000
    assert sum(size < 50 for size in sizes) < 0.02 * len(sizes)


@pytest.mark.parametrize(
    "name",
    ["retrieval/chunking_evaluation/corpora/state_of_the_union.md", "markdown/librdkafka-INTRODUCTION.md"],
)
def test_an_inserted_paragraph_changes_few_keys(corpus, name):
    paragraphs = (corpus / name).read_text(encoding="utf-8").split("\n\n")
    before = {chunk.key for chunk in chunks_of("\n\n".join(paragraphs), enrich=False)}
    chance, new_keys = random.Random(1), []
    for trial in range(20):
        at = chance.randrange(len(paragraphs))
        inserted = f"Note {trial} was added later. " + "It says a little more about the subject. " * 5
        edited = "\n\n".join([*paragraphs[:at], inserted.strip(), *paragraphs[at:]])
        new_keys.append(len({chunk.key for chunk in chunks_of(edited, enrich=False)} - before))
    assert 1 <= sum(new_keys) / len(new_keys) <= 2
    assert max(new_keys) <= 6
