import pytest

from chunkmill.enrichment.confessions import find_confessions


def confessed(text):
    return [text[found.start : found.end] for found in find_confessions(text)]


def test_a_confession_runs_from_the_acknowledgement_to_the_lesson():
    confession = "I made a serious\nmistake in buying the mill. It lost money.\n\nThe lesson is to wait."
    assert confessed(f"The Mill\nSales rose. {confession} Now to other news.") == [confession]


def test_a_heading_is_no_part_of_it():
    confession = "I was wrong about the mill. We closed it."
    assert confessed(f"A Poor Year\n{confession}") == [confession]


@pytest.mark.parametrize(
    "admission",
    [
        "We were wrong about demand.",
        "My decision to buy it was a big mistake.",
        "I’ve made two errors here.",
        "Ive made two errors here.",
        "The error was mine.",
        "I failed to see the change.",
        "We should not have bought it.",
        "I regret waiting.",
    ],
)
def test_an_admission_takes_many_forms(admission):
    text = f"{admission} We sold it in May."
    assert confessed(text) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "I made a mistake. The weather was fine.",
        "Our rivals made a mistake and learned a lesson.",
        "If I was wrong, the lesson will be costly.",
        "Make no mistake: we sold it.",
        "He said, “I was wrong.” He sold it.",
        "A terror of errors taught us a lesson.",
        "We regret this delay. We closed the office.",
        "I was wrong.\n\n* * *\n\nIn May we sold a truck.",
    ],
)
def test_a_mistake_word_alone_is_no_confession(text):
    assert confessed(text) == []


def test_a_stated_lesson_may_come_later_than_a_mere_outcome():
    story = "I was wrong about the mill. " + "The looms ran on. " * 12
    assert confessed(f"{story}We sold a truck.") == []
    assert confessed(f"{story}I learned to wait.") == [f"{story}I learned to wait."]


def test_two_confessions_stay_apart():
    first, second = "I was wrong. We sold it.", "I erred again. We closed it."
    assert confessed(f"{first} {'The looms ran on. ' * 12}{second}") == [first, second]
