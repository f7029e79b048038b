"""A file gives the same chunks however it was saved, under every profile."""

import re
from functools import cache
from unicodedata import normalize

import pytest

from chunkmill.profiles.loader import built_in_names
from tests.support.chunking import chunks_of

ENGLISH = "The café’s “naïve” forecast – made in Zürich – missed by £40, and we said so at the time."
JAPANESE = "ポンプは毎週点検してください。異音がするときは、すぐに電源を切ります。"


def paragraph(sentence, count):
    return f"Trade was steady in every month. {sentence}\n" * count


def manual(sentence):
    return (
        f"---\ntitle: Pumps\n---\n\n# Pump manual\n\n{paragraph(sentence, 8)}\n"
        f"Seals\n-----\n\n{paragraph(sentence, 9)}\n- Drain it.\n  - Wait.\n\n```sh\n# not a heading\n```\n\n"
        f"## Prices\n\n| Part | Price |\n| --- | --- |\n| Seal | 4 |\n\n{paragraph(sentence, 9)}\n"
        f"### Discounts\n\n> Ask first.\n\n{paragraph(sentence, 9)}"
    )


def letter(sentence):
    return (
        f"To the Shareholders of Acme Pumps:\n\n{paragraph(sentence, 12)}\n"
        f"Insurance Operations\n\n{paragraph(sentence, 11)}\n"
        "Year     Sales     Profit\n1999     1,200     90\n2000     1,350     110\n2001     1,410     125\n\n"
        f"{paragraph(sentence, 3)}\n* * * * *\n\nThe Annual Meeting\n\n{paragraph(sentence, 9)}\n"
        "March 1, 2002\n\nJane Doe\nChairman of the Board\n"
    )


def mixed_line_ends(text):
    ends = ["\r\n", "\n", "\r", "\r\n"]
    return "".join(line + ends[number % 4] for number, line in enumerate(text.splitlines()))


DOCUMENTS = {"2001.md": manual, "2001.txt": letter}
SAME_TEXT = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16 with a mark": lambda text: text.encode("utf-16"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "mac-roman with CR": lambda text: text.replace("\n", "\r").encode("mac-roman"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "utf-16 with CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "mixed line ends": mixed_line_ends,
}
OTHER_CHARACTERS = {
    "no final newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", " \n"),
    "no-break spaces": lambda text: re.sub(r"(?<=#) | (?=steady|Op)|(?<=\n)(?=\n)", "\xa0", text),
    "form feeds": lambda text: re.sub(r"\n(?=## Prices|Insurance)", "\n\f", text) + "\f",
    "decomposed accents": lambda text: normalize("NFD", text),
}

every_profile = pytest.mark.parametrize("profile", built_in_names())
every_document = pytest.mark.parametrize("name", DOCUMENTS)


@cache
def chunks(data, name, profile):
    found = chunks_of(data, name, profile)
    assert found
    return [chunk.model_dump(exclude={"version"}) for chunk in found]


def structure(found):
    """Each chunk's path and its opening words."""

    def words(text):
        return normalize("NFC", text).split()

    return [
        (list(map(words, chunk["heading_path"])), words(chunk["chunk"]["content"])[:4]) for chunk in found
    ]


@every_profile
@every_document
@pytest.mark.parametrize("form", SAME_TEXT)
def test_the_same_text_gives_the_same_chunks(form, name, profile):
    text = DOCUMENTS[name](ENGLISH)
    assert chunks(SAME_TEXT[form](text), name, profile) == chunks(text, name, profile)


@every_profile
@every_document
@pytest.mark.parametrize("encoding", ["shift_jis", "euc_jp"])
def test_japanese_gives_the_same_chunks(encoding, name, profile):
    text = DOCUMENTS[name](JAPANESE)
    assert chunks(text.encode(encoding), name, profile) == chunks(text, name, profile)


@every_profile
@every_document
@pytest.mark.parametrize("form", OTHER_CHARACTERS)
def test_other_characters_give_the_same_structure(form, name, profile):
    text = DOCUMENTS[name](ENGLISH)
    assert structure(chunks(OTHER_CHARACTERS[form](text), name, profile)) == structure(
        chunks(text, name, profile)
    )


@every_profile
@pytest.mark.parametrize(
    ("name", "other"),
    [
        *(("2001.md", other) for other in ("2001.MD", "2001.markdown", "2001", "2001.txt", "年 報/2001.md")),
        *(("2001.txt", other) for other in ("2001.TXT", "2001.text", "2001", "2001.html", "2001.docx")),
    ],
)
def test_the_name_does_not_change_the_chunks(name, other, profile):
    def essence(found):
        return [(chunk["span"], chunk["content_hash"], chunk["heading_path"]) for chunk in found]

    text = DOCUMENTS[name](ENGLISH)
    assert essence(chunks(text, other, profile)) == essence(chunks(text, name, profile))
