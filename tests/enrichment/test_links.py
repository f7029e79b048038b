import pytest

from chunkmill.enrichment import find_links


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ('[a](guide.md "Guide") then [b](#fees) and [a](guide.md)', ["guide.md", "#fees"]),
        ("[a](<my file.pdf>)", ["my file.pdf"]),
        ("[a](https://example.org/Pump_(device)).", ["https://example.org/Pump_(device)"]),
        ("(see https://example.org/a?b=1).", ["https://example.org/a?b=1"]),
        (
            "Go to www.example.org, or <http://www.example.net>.",
            ["www.example.org", "http://www.example.net"],
        ),
        ('<a href="/a?x=1&amp;y=2">a</a>', ["/a?x=1&y=2"]),
        ("[fees]: ../fees.md\n", ["../fees.md"]),
        ("[![logo](logo.png)](https://example.org)", ["logo.png", "https://example.org"]),
        ("詳細はhttps://example.org/a。次に", ["https://example.org/a"]),
        ("handlers[0](event) and sizes[a]: 3.5", []),
    ],
)
def test_links_are_found_once_and_in_order(text, links):
    assert find_links(text) == links


def test_links_are_bounded_in_number_and_length():
    assert len(find_links(" ".join(f"https://example.org/{n}" for n in range(500)))) == 100
    assert find_links(f"![x](data:image/png;base64,{'A' * 5000})") == []
