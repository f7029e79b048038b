import pytest

from tests.support.word import (
    BOLD,
    HEADING_STYLES,
    PROSE,
    bodies,
    docx,
    field_mark,
    field_start,
    headings,
    level,
    p,
    run,
    style,
    template,
    val,
)

TEXT = p(PROSE)
CLAUSES = template(1, level(0, "%1."), level(1, "%1.%2"), level(2, "(%3)", "lowerLetter"))


def test_heading_styles_are_known_by_name_or_ancestry_whatever_their_ids():
    styles = style("berschrift1", "heading 1") + style("Kop", "heading 2") + style("Mine", based_on="Kop")
    data = docx(p("Eins", style="berschrift1"), TEXT, p("Zwei", style="Mine"), TEXT, styles=styles)
    assert headings(data) == [(1, "Eins"), (2, "Zwei")]


def test_clauses_with_an_outline_level_are_still_body_text():
    styles = style("A", num=1, outline=0, look=BOLD) + style("B", num=1, level=1, outline=1)
    styles += style("C", num=1, level=2, outline=2)
    body = [p("Goods", style="A"), p(PROSE, style="B"), p("Not used", style="B"), p(PROSE, style="B")]
    body += [p("Desks", style="C"), p("Chairs", style="C"), p("Lamps", style="C")]
    assert headings(docx(*body, styles=styles, numbering=CLAUSES)) == [(1, "1. Goods")]


def test_heading_styles_that_only_number_clauses_give_no_headings():
    styles = "".join(style(f"H{n}", f"heading {n}", num=1, level=n - 1) for n in (1, 2, 3))
    body = [p("Payment", style="H1"), p(PROSE, style="H2"), p("the price; and", style="H3")]
    body += [p("the tax.", style="H3"), p("Term", style="H1"), p(PROSE, style="H2")]
    assert headings(docx(*body, styles=styles, numbering=CLAUSES)) == [(1, "1. Payment"), (1, "2. Term")]


def test_schedules_hold_parts_and_clauses_even_when_each_has_its_own_list():
    numbering = (
        CLAUSES + template(2, level(0, "Schedule %1")) + template(3, level(0, "Part %1", "upperLetter"))
    )
    numbering += template(4, level(0, "%1."))
    styles = style("A", num=1, outline=0, look=BOLD) + style("S", num=2, look=BOLD)
    styles += style("P", num=3, look=BOLD) + style("SA", num=4, outline=0, look=BOLD)
    titles = [("A", "Term"), ("S", "Fees"), ("P", "Fixed"), ("SA", "Rent"), ("P", "Other"), ("S", "Plans")]
    body = [p(title, style=name) + TEXT for name, title in [*titles, ("SA", "Site")]]
    assert headings(docx(*body, styles=styles, numbering=numbering)) == [
        (1, "1. Term"),
        (1, "Schedule 1 Fees"),
        (2, "Part A Fixed"),
        (3, "1. Rent"),
        (2, "Part B Other"),
        (1, "Schedule 2 Plans"),
        (2, "2. Site"),
    ]


def test_articles_on_two_lines_and_sections_with_run_in_titles():
    numbering = template(
        1, level(0, "ARTICLE %1", "upperRoman"), level(1, "Section %1.%2", more="<w:isLgl/>")
    )
    styles = style("H1", "heading 1", num=1, look=BOLD) + style("H2", "heading 2", num=1, level=1)
    sections = [
        p(run(name, val("u", "single")), f". {PROSE}", style="H2") for name in ("Price", "Late Payment")
    ]
    data = docx(p(style="H1"), p("THE SALE", look=BOLD), *sections, styles=styles, numbering=numbering)
    assert bodies(data) == [
        *("# ARTICLE I THE SALE", "## Section 1.1 Price.", PROSE, "## Section 1.2 Late Payment.", PROSE)
    ]


def test_defined_terms_in_bold_are_not_run_in_titles():
    terms = [p(run(term, BOLD), f" means {PROSE}", num=1, level=1) for term in ("Goods", "Price")]
    assert headings(docx(*terms, numbering=CLAUSES)) == []


def test_a_contract_typed_with_no_styles_or_lists():
    titles = ["1. DEFINITIONS", "1.1 Terms", "2. PRICE", "SCHEDULE 1 – GOODS", "1. BOLTS"]
    body = [p(title, look=BOLD) + p(f"(a) {PROSE}") for title in titles]
    assert headings(docx(*body, p("Schedule 1 lists the goods."))) == list(
        zip([1, 2, 1, 1, 2], titles, strict=True)
    )


def test_a_report_with_hand_made_headings_nests_by_size():
    sizes = {"Findings": 32, "North": 26, "South": 26, "Outlook": 32}
    body = [p(title, look=BOLD + val("sz", size)) + TEXT for title, size in sizes.items()]
    data = docx(*body, p("Do not copy this report to anyone.", look=BOLD), TEXT)
    assert headings(data) == [(1, "Findings"), (2, "North"), (2, "South"), (1, "Outlook")]


def test_bold_lines_and_steps_are_not_headings_where_real_ones_are_used():
    body = [p(title, style="H1") + p("Note", look=BOLD) + TEXT for title in ("A", "B", "C")]
    body += [p(step, num=1, look=BOLD) + TEXT for step in ("Unpack", "Plug in")]
    assert headings(docx(*body, numbering=CLAUSES)) == [(1, "A"), (1, "B"), (1, "C")]


def test_a_long_paragraph_left_in_a_heading_style_is_text():
    assert headings(docx(p("Scope", style="H1"), p(PROSE * 5, style="H1"), p(style="H1"))) == [(1, "Scope")]


def test_a_heading_may_end_in_a_year_or_its_own_number():
    data = docx(p("Results\t2023", style="H1"), TEXT, p("Schedule\t1", style="H1"), TEXT)
    assert headings(data) == [(1, "Results 2023"), (1, "Schedule 1")]


@pytest.mark.parametrize(
    "lines",
    [
        [p("Scope", style="T"), p("Fees", style="T")],
        [p(field_start("TOC \\o"), "Scope 1", outline=0), p("Fees 2", field_mark("end"), outline=0)],
        [p("Scope ........ 1", style="H2"), p("Fees\t2", style="H2")],
    ],
    ids=["style", "field", "typed"],
)
def test_a_table_of_contents_is_text_and_not_a_run_of_headings(lines):
    styles = HEADING_STYLES + style("T", "toc 1", outline=0, look=BOLD)
    data = docx(p("Contents", style="H1"), *lines, p("Scope", style="H1"), TEXT, styles=styles)
    assert headings(data) == [(1, "Scope")]
    assert [body.split()[0] for body in bodies(data)[:3]] == ["Contents", "Scope", "Fees"]
