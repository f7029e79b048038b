import json

import pytest

from tests.support.chunking import blocks_of
from tests.support.markdown_oracle import corpus_books, expected_landmarks, landmarks


def test_headings_fences_and_tables_of_real_files_are_where_markdown_it_finds_them(corpus):
    for path in corpus_books(corpus):
        text, blocks = path.read_text("utf-8-sig"), blocks_of(path.read_bytes(), path.name)
        assert "".join(block.text for block in blocks) == text, path.name
        assert landmarks(blocks) == expected_landmarks(text), path.name


@pytest.mark.parametrize("name", ["commonmark", "gfm"])
def test_the_published_examples_agree_with_markdown_it(corpus, name):
    examples = json.loads((corpus / f"markdown/spec/{name}-examples.json").read_text())
    texts = [example["markdown"] for example in examples]
    assert len(texts) > 600
    assert [t for t in texts if landmarks(blocks_of(t, format="markdown")) != expected_landmarks(t)] == []
