from textwrap import dedent

import pytest

from chunkmill.text.tables import parse_table, table_layout
from tests.support.chunking import blocks_of


def parsed(text):
    """The table's lines as `a|b|c`, the header first, once the reader has found it whole."""
    text = dedent(text).lstrip("\n")
    [block] = blocks_of(text, "doc.txt", format="text")
    table = parse_table(block.text, block.form)
    return ["|".join(row) for row in [table.columns, *table.rows]]


def test_leaders_go_and_a_detached_sign_joins_its_number():
    assert parsed("""
        Catch Landed Fees Paid
        (in thousands)
        Home Port 2021 2020 2021 2020
        North Quay . . . . . . $ 410 $ 395 $12,004 $11,870
        Tallow Co. ........... (12) --- 310* 295(1)
        $398 $395 $12,314 $12,165
    """) == [
        "Home Port|Catch Landed 2021|Catch Landed 2020|Fees Paid 2021|Fees Paid 2020",
        "North Quay|$410|$395|$12,004|$11,870",
        "Tallow Co.|(12)|---|310*|295(1)",
        "|$398|$395|$12,314|$12,165",
    ]


def test_a_count_before_a_wrapped_label_is_a_column():
    assert parsed("""
        No. of Boats Owner Cost Value
        ------------ ----- ----- -----
        1,200 North Quay Fishing and
        Curing Society ....... 10 14
        35 Tallow Brothers ... 2 3
        Total ................ 12 17
    """) == [
        "No. of Boats|Owner|Cost|Value",
        "1,200|North Quay Fishing and Curing Society|10|14",
        "35|Tallow Brothers|2|3",
        "|Total|12|17",
    ]


def test_aligned_names_of_several_lines_are_read_downwards():
    assert parsed("""
                      Yearly Change    Share After
        Port            in Catch          Duty
        -----         -------------    -----------
        North              4.5%           61.0
        South                             58.2
        East              (0.5)           12.9
    """) == [
        "Port|Yearly Change in Catch|Share After Duty",
        "North|4.5%|61.0",
        "South||58.2",
        "East|(0.5)|12.9",
    ]


def test_bare_rows_keep_words_among_figures_and_figures_among_words():
    assert parsed("""
        Year Loss Reserve Cost
        2019 none 17.3 5.5%
        2020 0.4 19.9 5.9%
        2021 (Est.) 1.2 23.4 6.8%
    """)[1:] == ["2019|none|17.3|5.5%", "2020|0.4|19.9|5.9%", "2021 (Est.)|1.2|23.4|6.8%"]
    assert (
        parsed("Fund Gain Fee\nIndex 500 9.1 0.1\nHarbour Trust 7.4 0.9\nBonds 2.2 0.3\n")[1]
        == "Index 500|9.1|0.1"
    )


def test_a_short_row_goes_under_the_columns_that_it_looks_like():
    rows = parsed("""
        Boat Share Cost Value
        Gull ....... 12.5 1,287 8,715
        Tern ....... 8.9 1,299 14,500
        Others ....... 7,646 11,330
    """)
    assert rows[-1] == "Others||7,646|11,330"


def test_a_group_name_is_a_row_and_columns_without_names_are_numbered():
    assert parsed("Boats:\nGull ....... 1 2\nTern ....... 3 4\n") == [
        "Column 1|Column 2|Column 3",
        "Boats:||",
        "Gull|1|2",
        "Tern|3|4",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Part      Made of     Kept in\nRope      hemp        the loft\nAnchor    iron        the yard\n",
        "Part\tMade of\tKept in\nRope\themp\tthe loft\nAnchor\tiron\tthe yard\n",
        "Part | Made of | Kept in\nRope | hemp | the loft\nAnchor | iron | the yard\n",
        "+---+---+---+\n| Part | Made of | Kept in |\n+---+---+---+\n| Rope | hemp | the loft |\n"
        "| Anchor | iron | the yard |\n+---+---+---+\n",
    ],
)
def test_words_in_columns_are_a_table(text):
    assert parsed(text) == ["Part|Made of|Kept in", "Rope|hemp|the loft", "Anchor|iron|the yard"]


def test_cells_saved_as_paragraphs_return_to_their_rows():
    cells = ["Berth", "Boats", "Fees", "North . . . . . .", "12", "$ 1,200", "South", "30", "3,100"]
    assert parsed("\n\n".join(cells)) == ["Berth|Boats|Fees", "North|12|$1,200", "South|30|3,100"]


def test_the_title_and_the_units_are_the_caption():
    table = parse_table("Mooring Fees\n(in thousands)\n2021 2020\nNorth ..... 1 2\n", "plain")
    assert (table.caption, table.columns) == ("Mooring Fees (in thousands)", ["Column 1", "2021", "2020"])


def test_the_layout_keeps_a_wrapped_label_with_its_row():
    text = "Owner Cost\n----- ----\nNorth Quay Fishing and\nCuring ....... 10\nTallow ....... 2\n"
    layout = table_layout(text, "plain")
    assert layout.header == "Owner Cost\n----- ----"
    assert layout.row_starts == [text.index("North"), text.index("Tallow")]
