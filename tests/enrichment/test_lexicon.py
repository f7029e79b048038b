import pytest

from chunkmill.enrichment.lexicon import Lexicon

LEXICON = Lexicon(
    (term, term) for term in ("will", "owner's manual", "underwrit*", "café", "cash flow", "flow")
)


def found(text):
    return sorted(term for term, _, _ in LEXICON.find(text))


@pytest.mark.parametrize(
    "text",
    [
        "Owner's Manual",
        "the owner’s\n    manual.",
        "OWNERS\xa0MANUAL",
        "(**owner's** manu\xadals)",
        "owner's\r\nmanual—yes",
    ],
)
def test_a_term_is_found_however_it_was_typed_or_wrapped(text):
    assert found(text) == ["owner's manual"]


def test_terms_match_whole_words():
    assert found("goodwill, willing, overflow, cash flowing") == []


def test_a_star_allows_any_ending():
    assert found("underwriters and underwriting") == ["underwrit*", "underwrit*"]


def test_neighbouring_and_nested_terms_are_all_found():
    assert found("will will cash flow") == ["cash flow", "flow", "will", "will"]


def test_accents_match_composed_decomposed_or_lost():
    assert found("CAFÉ cafe\u0301 cafe") == ["café"] * 3


def test_an_empty_lexicon_finds_nothing():
    assert Lexicon([]).find("any text") == []
