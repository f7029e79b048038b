from itertools import product

from chunkmill.model.blocks import Block, BlockKind
from chunkmill.text.sections import TITLE_CHARS, TRANSITIONS, Input, Sections, State, Step, shared_path


def heading(level, title):
    return Block(BlockKind.HEADING, f"{title}\n", 0, 1, level=level, title=title)


def test_every_state_takes_every_input():
    assert set(TRANSITIONS) == set(product(State, Input))


def test_headings_close_by_level_even_when_levels_are_skipped():
    sections, paths = Sections(), []
    for level, title in [(2, "a"), (4, "b"), (4, "c"), (3, "d"), (1, "e"), (3, "f")]:
        sections.feed(heading(level, title))
        paths.append("".join(sections.path))
    assert paths == ["a", "ab", "ac", "ad", "e", "ef"]
    assert sections.levels == (1, 3)


def test_a_heading_waits_for_its_text_across_filler():
    text, rule = Block(BlockKind.PARAGRAPH, "x\n", 0, 1), Block(BlockKind.SEPARATOR, "***\n", 0, 1)
    steps = map(Sections().feed, [text, heading(1, "a"), heading(2, "b"), rule, text, text])
    assert list(steps) == [Step.CONTINUE, Step.OPEN, Step.STACK, Step.WAIT, Step.BEGIN, Step.CONTINUE]


def test_a_runaway_title_is_shortened():
    sections = Sections()
    sections.feed(heading(1, "x" * 10_000))
    assert sections.path == ("x" * TITLE_CHARS,)


def test_the_shared_path_stops_at_the_first_difference():
    assert shared_path(("a", "b", "c"), ("a", "x", "c")) == ("a",)
