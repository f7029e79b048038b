import pytest

from chunkmill.enrichment import SectionIndex

TITLES = [
    "SPELLS",
    "Spell",
    "Light",
    "Rules Glossary",
    "7.1 Governing Law",
    "7.2 Notices",
    "Appendix A: Conditions",
    "What’s New?",
    "Pumps {#sec-pumps}",
    "Größe",
]


def index_of(titles):
    index = SectionIndex()
    for position, title in enumerate(titles):
        index.add(title, title, position)
    return index


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("(See SPELLS.)", ["SPELLS"]),
        ("see Spells for more", ["SPELLS"]),
        ("see also Rules\nGlossary, which helps", ["Rules Glossary"]),
        ('see "Rules Glossary" and “Light”', ["Rules Glossary", "Light"]),
        ("as described in *light*", ["Light"]),
        ("See What's New", ["What’s New?"]),
        ("the Rules Glossary section has more", ["Rules Glossary"]),
        ("the section on Light has more", ["Light"]),
        ("under Section\xa07.1(b)", ["7.1 Governing Law"]),
        ("Sections 7.2 and 7.1 of this Agreement", ["7.2 Notices", "7.1 Governing Law"]),
        ("§ 7.2", ["7.2 Notices"]),
        ("see Governing Law", ["7.1 Governing Law"]),
        ("(see appendix A)", ["Appendix A: Conditions"]),
        ("[new](#whats-new), [pumps](#sec-pumps)", ["What’s New?", "Pumps {#sec-pumps}"]),
        ('<a href="#gr%C3%B6%C3%9Fe">size</a>', ["Größe"]),
    ],
)
def test_a_reference_resolves_to_its_section(text, titles):
    assert index_of(TITLES).references(text) == titles


@pytest.mark.parametrize(
    "text",
    [
        "you see light ahead",
        "in Tennessee Light is cheap",
        "See Spell Lists",
        "Section 7.1 of the Securities Act",
        "Section 7.15 and Schedule 7.1",
        "see [Light](https://example.org/other#light)",
        "[gone](#no-such-heading)",
    ],
)
def test_a_likeness_is_not_a_reference(text):
    assert index_of(TITLES).references(text) == []


def test_a_repeated_title_resolves_to_the_nearest_and_an_anchor_by_its_number():
    index = SectionIndex()
    for position in range(0, 200_000, 10):
        index.add("Usage", position, position)
    assert index.references("See Usage.", 5004) == [5000]
    assert index.references("See Usage.", 5007) == [5010]
    assert index.references("[a](#usage) [b](#usage-3)", 5007) == [0, 30]


def test_references_are_bounded_in_number():
    index = index_of([f"T{n}" for n in range(200)])
    assert len(index.references(" ".join(f"[x](#t{n})" for n in range(200)))) == 50
