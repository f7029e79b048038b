import pytest

from tests.support.letters import CONFESSION, LESSON, PRINCIPLE, about, cut, paragraphs, prose, reasons, tier


def among_prose(*middle, count=4):
    return cut(*paragraphs(count), *middle, *paragraphs(count, 101))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (prose(150, PRINCIPLE), "principle_statement"),
        (prose(150, f"{CONFESSION} {LESSON}"), "mistake_confession"),
        (prose(150, "Italy taught us the key to good cloth."), "narrative"),
    ],
)
def test_a_quotable_paragraph_is_a_view_into_its_whole_parent(text, kind):
    parent, child = among_prose(text)
    assert child.content == text
    assert (child.chunk["chunk_id"], about(child)["content_type"]) == ("2016-S1-T2-001", kind)
    assert about(child)["parent_chunk_id"] == parent.chunk["chunk_id"]
    assert reasons([child], "TIER2_CREATED")


@pytest.mark.parametrize(
    ("text", "criterion"),
    [
        (prose(150, f"This approach has served us. {PRINCIPLE}"), "self-containment"),
        (prose(150, f"We like that situation. {PRINCIPLE}"), "self-containment"),
        (prose(150, PRINCIPLE, "We said so earlier."), "self-containment"),
        (prose(100, PRINCIPLE), "size"),
        (prose(402, PRINCIPLE), "size"),
    ],
)
def test_a_candidate_that_fails_the_gate_stays_in_tier_1_with_the_reason(text, criterion):
    (parent,) = among_prose(text, count=3 if len(text) > 1500 else 4)
    assert f"fails {criterion}" in reasons([parent], "TIER2_REJECTED")[0]
    assert f"Tier-2 candidate absorbed due to {criterion}" in about(parent)["boundary_note"]


def test_a_paragraph_of_a_story_is_not_extracted():
    (parent,) = among_prose(
        prose(40, "Imagine a mill."), prose(150, PRINCIPLE), prose(40, "The moral is plain.")
    )
    assert "part of a story" in reasons([parent], "TIER2_REJECTED")[0]


def test_a_parent_within_the_target_has_no_tier_2():
    assert len(among_prose(prose(150, PRINCIPLE), count=3)) == 1


def test_two_candidates_that_fit_become_one_child():
    both = [prose(150, PRINCIPLE, seed=seed) for seed in range(2)]
    assert [child.content for child in tier(among_prose(*both), 2)] == ["\n\n".join(both)]


def test_three_candidates_too_long_for_one_child_all_stay():
    (parent,) = among_prose(*(prose(150, PRINCIPLE, seed=seed) for seed in range(3)), count=3)
    assert "absorbed due to pairing" in about(parent)["boundary_note"]
