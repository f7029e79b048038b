import re
from itertools import count, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chunkmill.model.blocks import Document
from chunkmill.model.limits import Limits
from chunkmill.readers import markdown
from chunkmill.readers.markdown import read_markdown, scanner, syntax
from tests.support.markdown_texts import markdown_texts


def batches(pieces):
    return read_markdown(pieces, Document("doc.md", "markdown", None), Limits())


def read(pieces):
    return [block for batch in batches(pieces) for block in batch]


@settings(max_examples=300)
@given(markdown_texts(), st.lists(st.integers(0, 400), max_size=60))
def test_how_the_text_is_cut_into_pieces_never_changes_the_blocks(text, cuts):
    whole = read([text])
    assert "".join(block.text for block in whole) == text
    assert all(block.line == 1 + text.count("\n", 0, block.start) for block in whole)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(markdown, "WINDOW_CHARS", 0)
        patch.setattr(markdown, "FRONT_MATTER_CHARS", 0)
        assert read(text) == whole
        assert read([text[start:end] for start, end in pairwise([0, *sorted(cuts), None])]) == whole


def test_front_matter_is_found_however_it_is_cut():
    text = "---\ntitle: A\n---\n" + "Some text.\n\n" * 9000
    assert read(text) == read([text])


@settings(max_examples=300)
@given(markdown_texts())
def test_the_short_cuts_agree_with_the_grammar(text):
    quick = read([text])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(syntax, "COMMON", re.compile("(?!)"))
        patch.setattr(syntax, "OUTER_FENCE", re.compile("(?!)"))
        patch.setattr(scanner.Scanner, "_skip_body", lambda self, text, at: at)
        assert read([text]) == quick


def test_blocks_come_out_before_the_text_ends():
    endless = (f"Paragraph {number}.\n\n" for number in count())
    assert next(batches(endless))[0].text == "Paragraph 0.\n\n"
