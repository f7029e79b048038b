"""One table as data: its name, a summary, its columns and its rows."""

import re
from collections.abc import Sequence
from typing import Any

from chunkmill.enrichment.english import words
from chunkmill.strategies.tiered.pieces import Paragraph, Role, Section
from chunkmill.text.tables import parse_table

NAME_CHARS = 200
TITLE_WORDS = 12
FRAGMENT_WORDS = 2
CAPTION_WORDS = 100
LISTED_COLUMNS = 12

# What a header says of the whole table, such as its units.
_REMARK = re.compile(r"\((?=[^()]{0,80}[a-z]{3})[^()]{3,80}\)|\bin (?:[$€£] ?)?(?:thousand|[mb]illion)s?\b")
_UNNAMED = re.compile(r"(?:Column \d+)?")


def table_data(table: Paragraph, known_columns: Sequence[str]) -> dict[str, Any]:
    pieces = [piece for piece in table if piece.role is Role.TABLE]
    text = "".join(piece.text for piece in pieces)
    parsed = parse_table(text, pieces[0].form)
    lines = [" ".join(line.split()) for line in text.split("\n") if line.strip()]
    columns, rows = parsed.columns, parsed.rows
    if not columns:
        columns, rows = ["Column 1"], [[line] for line in lines]
    columns, caption = _completed(columns, parsed.caption, known_columns)
    # Below its first line, a header that has lost its spacing is the tops of several columns run together.
    title = _title(lines[0] if caption.startswith(lines[0]) else parsed.caption, caption)
    named = [column for column in columns if not _UNNAMED.fullmatch(column)]
    name = _name(title, pieces[0].section, named)
    return {
        "table_name": name,
        "summary": _summary(name, _REMARK.findall(caption), named, rows),
        "columns": columns,
        "rows": rows,
        "row_count": len(rows),
    }


def _completed(columns: list[str], caption: str, known: Sequence[str]) -> tuple[list[str], str]:
    """Each column takes a known name that ends as it does, and the caption loses that name's other words.

    It works from the last word back, so that a title in the first line keeps its own words.
    """
    spare = caption.split()[:CAPTION_WORDS][::-1]
    names = []
    for column in reversed(columns):
        fits = [
            (places, name)
            for name in known
            if name.endswith(f" {column}")
            and (places := _places(name.removesuffix(column).split()[::-1], spare))
        ]
        places, name = min(fits, key=lambda fit: (-len(fit[0]), fit[0]), default=([], column))
        names.append(name)
        for place in reversed(places):
            del spare[place]
    return names[::-1], " ".join(reversed(spare))


def _places(wanted: list[str], among: list[str]) -> list[int]:
    """Where the words stand, in order; nothing if one is missing."""
    rest = enumerate(among)
    places = [next((at for at, word in rest if word.lower() == one.lower()), -1) for one in wanted]
    return [] if -1 in places else places


def _title(line: str, caption: str) -> str:
    """The line up to any remark, if that reads as one phrase and is no mere top of a column's name."""
    title = _REMARK.split(line)[0].strip(" :")
    said = title.lower().split()
    if not 0 < len(said) <= TITLE_WORDS or title[0] == "(" or not caption.startswith(title):
        return ""
    if len(set(said)) < len(said) or said[-1] in words("function_words"):
        return ""
    goes_on = _REMARK.sub("", caption.removeprefix(title)).strip(" :")
    return "" if goes_on and len(said) <= FRAGMENT_WORDS and title[0].isalpha() else title


def _name(title: str, section: Section, columns: list[str]) -> str:
    if not section.headings:
        name = title or ", ".join(columns[:LISTED_COLUMNS]) or section.title
    elif title.lower() in section.title.lower():
        name = section.title
    else:
        name = f"{section.title.rstrip('.:')}: {title}"
    return name[:NAME_CHARS]


def _summary(name: str, remarks: list[str], columns: list[str], rows: list[list[str]]) -> str:
    about = " ".join([name.rstrip(".:"), *dict.fromkeys(remarks)])
    summary = f"{about}, in {len(rows)} {'row' if len(rows) == 1 else 'rows'}"
    labels = [label[:60].rstrip(".:") for label in _labels(rows)]
    if len(labels) > 3:
        summary += f" from {labels[0]} to {labels[-1]}"
    elif labels:
        summary += f" ({', '.join(labels)})"
    listed = "; ".join(column[:80] for column in columns[:LISTED_COLUMNS])
    return f"{summary}. Columns: {listed.rstrip('.')}." if listed else f"{summary}."


def _labels(rows: list[list[str]]) -> list[str]:
    """The first column, or the second where that has the words, as beside a count of shares."""
    leading = [[cell for cell in cells if cell] for cells in zip(*(row[:2] for row in rows), strict=True)]
    worded = (cells for cells in leading if 2 * sum(cell[0].isalpha() for cell in cells) > len(rows))
    return next(worded, leading[0] if leading else [])
