"""The readers on real letters, by the measures of benchmarks/reading_letters.py."""

import re

import pytest

from benchmarks.reading_letters import heading_scores, leader_scores, read, rendition_scores, renditions
from chunkmill.text.tables import parse_table
from tests.support.chunking import chunks_of, text_of


def test_the_headings_found_are_the_bold_lines_of_the_originals(corpus):
    recall, precision = heading_scores(corpus)
    assert recall.value >= 0.95, recall.failures
    assert precision.value >= 0.93, precision.failures


def test_lines_with_a_leader_are_rows_with_a_cell_for_each_number(corpus):
    in_table, in_cells = leader_scores(corpus)
    assert in_table.value >= 0.99, in_table.failures
    assert in_cells.value >= 0.97, in_cells.failures


def test_a_table_with_a_header_of_three_lines_has_its_five_columns(corpus):
    [block] = [block for block in read(corpus / "letters/cleaned/2009_cleaned.txt") if block.line == 298]
    table = parse_table(block.text, block.form)
    assert len(set(table.columns)) == 5
    assert table.rows[2] == ["GEICO", "649", "916", "9,613", "8,454"]


def test_every_plain_file_is_tiled_by_its_blocks(corpus):
    paths = [*corpus.glob("letters/*/*.txt"), *corpus.glob("retrieval/legalbench_rag/corpus/*/*.txt")]
    assert paths
    for path in paths:
        assert "".join(block.text for block in read(path)) == path.read_text(encoding="utf-8-sig")


def test_html_and_pdf_keep_the_words_and_the_headings(corpus):
    assert renditions(corpus)
    for path in renditions(corpus):
        words, headings = rendition_scores(corpus, path)
        assert words.value >= 0.98, (path.name, words.failures)
        assert headings.value >= 0.85, (path.name, headings.failures)


def test_a_pdf_keeps_its_words_in_order(corpus):
    def letters(text):
        return re.sub(r"[^a-z]", "", text.lower())

    for path in corpus.glob("pdf/*"):
        rendition = letters(text_of(path.read_bytes(), path.name))
        prose = [
            block
            for block in read(corpus / f"letters/cleaned/{path.stem}_cleaned.txt")
            if block.kind == "paragraph"
        ]
        shuffled = [block.line for block in prose if letters(block.text) not in rendition]
        assert len(shuffled) <= len(prose) // 50, (path.name, shuffled)


def test_a_pdf_keeps_the_full_stops_on_pages_with_leaders(corpus):
    for path in corpus.glob("pdf/*"):
        prose = [block.body for block in read(path) if block.kind == "paragraph" and len(block.body) > 200]
        assert [body[-40:] for body in prose if body[-1].isalnum()] == []


@pytest.mark.parametrize("profile", ["default", "letters"])
def test_html_and_pdf_are_chunked_with_no_text_lost(corpus, profile):
    for path in renditions(corpus):
        data = path.read_bytes()
        text, covered = text_of(data, path.name), 0
        for chunk in chunks_of(data, path.name, profile, enrich=profile == "letters"):
            assert not text[covered : chunk.span.start].strip()
            assert bool(chunk.pages) == (path.suffix == ".pdf")
            covered = max(covered, chunk.span.end)
        assert not text[covered:].strip()
