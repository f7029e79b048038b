import pytest

from chunkmill.enrichment import find_years


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("In 2016, as in 1999 and 2016.", [1999, 2016]),
        ("March 14,1978", [1978]),
        ("1965-2016", [1965, 2016]),
        ("the slump of 1973-74", [1973, 1974]),
        ("the 2008/09 season", [2008, 2009]),
        ("released 2017-02-25, built 2003-11", [2003, 2017]),
        ("1985's results (1984)", [1984, 1985]),
        ("Bought.......1972", [1972]),
        ("the annual report 2019", [2019]),
        ("2020年に", [2020]),
    ],
)
def test_years_are_found_once_and_in_order(text, years):
    assert find_years(text) == years


@pytest.mark.parametrize(
    "text",
    [
        "$1999 or $ 2000",
        "3.1985 and 1985.5 and 12019 and 2019x",
        "the 1990s, the 1980's and the 1970 s",
        "2000 shares, a 2000-foot drop, 2048 bytes",
        "RFC 2045 on port 2049",
        "call 555-2020",
        "issues/1999 #2001 id=2002",
    ],
)
def test_other_numbers_are_not_years(text):
    assert find_years(text) == []
