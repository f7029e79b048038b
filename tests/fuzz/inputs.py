"""Turns any bytes into a file for one reader.

Raw bytes seldom make a table, and never a zip file. So the bytes are mostly read as choices among the parts
of a format, and a small change to them is a small change to the file.
"""

import random

from tests.support import word
from tests.support.markdown_texts import LINES, MARGINS

SENTENCE = "We sold more pumps in 1998 than Dr. Lee of Acme Corp. had forecast, and we kept our prices."
PLAIN_LINES = [
    *[
        "",
        "",
        "",
        "",
        SENTENCE,
        SENTENCE,
        f"{SENTENCE} " * 14,
        "and it ran on to the next line of the page with no",
    ],
    *["Insurance Operations", "ANNUAL REPORT", "7.1 Scope", "ARTICLE IV", "Appendix A", "=====", "-----"],
    *["To the Shareholders:", "March 14,1978", "Jane Doe", "Chairman of the Board", "* * * * *", "*A note."],
    *["\f", "\f12", "- 7 -", "14", "--- PAGE BREAK ---", "(1) first", "(a) second", "2. third", "• item"],
    *["Sales ........ $ 1,200   (35)   ---", "1997    12.5%    8,000", "Year    Gain    Loss", "$", "1,450"],
    *[
        "+---+---+",
        "| a | b |",
        "a\tb\tc",
        "I made a mistake. The lesson is to wait.",
        "山川。" * 40,
        "🦉" * 90,
    ],
]
ODD_CHARACTERS = "\r\t\v\f\0\x1c\x85\xa0\u0301\u200d\u2028\u3000\ufeff\U0001f1fa"
ENCODINGS = ["utf-8"] * 12 + ["utf-16", "utf-16-be", "cp1252", "shift_jis"]

WRAPPERS = [
    *[
        "w:p",
        "w:p",
        "w:p",
        "w:r",
        "w:r",
        "w:pPr",
        "w:rPr",
        "w:numPr",
        "w:tbl",
        "w:tr",
        "w:tc",
        "w:tcPr",
        "w:trPr",
    ],
    *["w:sdt", "w:sdtContent", "w:ins", "w:del", "w:hyperlink", "w:fldSimple", "w:txbxContent", "w:ruby"],
    *[
        "mc:AlternateContent",
        "mc:Choice",
        "mc:Fallback",
        "m:oMath",
        "m:f",
        "m:nary",
        "m:d",
        "m:e",
        "m:r",
        "m:m",
    ],
]
SETTINGS = ["pStyle", "basedOn", "numId", "ilvl", "outlineLvl", "gridSpan", "gridBefore", "vMerge", "sz", "b"]
VALUES = ["0", "1", "2", "9", "-1", "4000", "9" * 30, "", "x", "1.5", "²", "H1", "H2", "Own", "restart"]
NUMBER_FORMATS = ["decimal", "lowerLetter", "upperRoman", "bullet", "cardinalText", "chineseCounting", "x"]
LEAVES = [
    *(word.field_mark(kind) for kind in ("begin", "separate", "end")),
    *["<w:br/>", "<w:tab/>", '<w:sym w:font="Symbol" w:char="FFFFFFF"/>', "<m:t>x</m:t>", "<w:t>bare</w:t>"],
    *['<w:footnoteReference w:id="1"/>', '<w:endnoteReference w:id="7"/>', "<w:instrText>TOC</w:instrText>"],
    *[word.p("Title", style="H1"), word.p("Item", num=1, level=1), word.table(word.row("a", "b|c"))],
    *(word.run(text) for text in ("# not markup", SENTENCE, " ", "```", "\u2028")),
]
SENTINEL = "This paragraph must survive."


class Choices:
    """Once the bytes run out, every choice is the first."""

    def __init__(self, data):
        self.left = list(data[::-1])

    def number(self):
        return self.left.pop() if self.left else 0

    def among(self, options):
        return options[self.number() % len(options)]

    def rest(self):
        data, self.left = bytes(self.left[::-1]), []
        return data


def markdown_file(choices):
    return _text_file(choices, LINES)


def plain_file(choices):
    return _text_file(choices, PLAIN_LINES)


def _text_file(choices, lines):
    if choices.number() < 32:
        return choices.rest()
    encoding, pieces = choices.among(ENCODINGS), []
    while choices.left:
        shape = choices.number()
        margin = choices.among(MARGINS) if shape & 1 else ""
        extra = choices.among([*ODD_CHARACTERS, chr(choices.number())]) if shape < 32 else ""
        line = margin + choices.among(lines) + extra + ("" if shape % 16 == 2 else "\n")
        pieces.append(line * (1 if shape < 240 else shape - 235))
    return "".join(pieces).encode(encoding, "replace")


def word_file(choices):
    """The file, and whether it is intact, in which case it holds SENTINEL."""
    damage, seed = choices.number(), choices.number()
    levels = [
        word.level(
            at,
            choices.among(["%1.", "%1.%2", "%9", "", "%"]),
            choices.among(NUMBER_FORMATS),
            choices.among(VALUES),
        )
        for at in range(2)
    ]
    own = word.style(
        "Own", based_on=choices.among(VALUES), num=choices.among(VALUES), outline=choices.among(VALUES)
    )
    note = f'<w:footnote w:id="1">{_element(choices, 0)}</w:footnote>'
    body = [word.p(SENTINEL)]
    while choices.left:
        body.append(_element(choices, 0))
    parts = word.parts(
        *body, styles=word.HEADING_STYLES + own, numbering=word.template(1, *levels), footnotes=note
    )
    if damage >= 48:
        return word.zipped(parts), True
    chance = random.Random(damage << 8 | seed)
    if damage < 24:
        return _damaged(word.zipped(parts), chance), False
    name = chance.choice(sorted(parts))
    return word.zipped(parts | {name: _damaged(parts[name].encode(), chance)}), False


def _element(choices, depth):
    shape = choices.number()
    if shape < 100 or depth > 12:
        return choices.among(LEAVES)
    if shape < 140:
        return word.val(choices.among(SETTINGS), choices.among(VALUES))
    if shape < 160:
        setting = word.val(choices.among(SETTINGS), choices.among(VALUES))
        cell = word.cell(_element(choices, depth + 1), setting)
        return word.table(word.row(cell, "b", more=setting), word.row("c", word.cell("d", setting)))
    if shape < 180:
        style, num, level = (choices.among([None, *VALUES]) for _ in range(3))
        return word.p("Words", _element(choices, depth + 1), style=style, num=num, level=level)
    tag = choices.among(WRAPPERS)
    return f"<{tag}>{''.join(_element(choices, depth + 1) for _ in range(shape % 5))}</{tag}>"


def _damaged(data, chance):
    at = chance.randrange(len(data))
    return data[:at] + chance.randbytes(1) + data[at + chance.choice([1, 1, 1, 2, 40, len(data)]) :]
