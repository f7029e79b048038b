"""Pieces: the stretches of a letter that no cut divides, and the paragraphs that they form."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from chunkmill.model.events import Decision, Span
from chunkmill.text.tokens import count_tokens

WORD_CHARS = 80


class Part(StrEnum):
    FRONT_MATTER = "Front Matter"
    BODY = "Letter Body"
    APPENDIX = "Appendix"


class Role(Enum):
    HEADING = auto()
    SEPARATOR = auto()
    PROSE = auto()
    LIST_ITEM = auto()
    TABLE = auto()
    FOOTNOTE = auto()
    SIGNATURE = auto()
    CODE = auto()


OPENERS = (Role.HEADING, Role.SEPARATOR)
WORDED = (Role.PROSE, Role.LIST_ITEM)


@dataclass(frozen=True, slots=True, eq=False)
class Section:
    number: int
    part: Part
    headings: tuple[str, ...]

    @property
    def hierarchy(self) -> list[str]:
        return [self.part.value, *self.headings]

    @property
    def title(self) -> str:
        return self.headings[-1] if self.headings else self.part.value


@dataclass(slots=True, eq=False)
class Piece:
    """A block, or part of a long one."""

    role: Role
    text: str
    """With the white space around it, so that the pieces of a chunk join to give its content."""
    section: Section
    start: int
    """The offset of `text`."""
    line: int
    source_text: str
    """The text as the document has it, page breaks and all."""
    tokens: int
    form: str = ""
    joined: bool = False
    """It carries on the paragraph or table before it."""
    opens_chunk: bool = False
    held_by: str = ""
    """The protected unit that has both this piece and the one before it."""
    loosely_held: bool = False
    """A cut before it costs a table some context, or divides a list that need not stay whole."""
    splits_list: bool = False
    """A cut before it divides a numbered list that is too long to keep whole."""
    exception_reason: str = ""
    decisions: list[Decision] = field(default_factory=list)

    @property
    def blank_lines_after(self) -> int:
        return max(0, self.text.count("\n", len(self.text.rstrip())) - 1)


Paragraph = list[Piece]
"""A block whole again, over any page break, with the footnotes that follow it."""


def paragraphs_of(pieces: Sequence[Piece]) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for piece in pieces:
        follows = piece.joined or (
            piece.role is Role.FOOTNOTE and paragraphs and paragraphs[-1][0].role not in OPENERS
        )
        if paragraphs and follows:
            paragraphs[-1].append(piece)
        else:
            paragraphs.append([piece])
    return paragraphs


def flattened(paragraphs: Sequence[Paragraph]) -> list[Piece]:
    return [piece for paragraph in paragraphs for piece in paragraph]


def content_of(pieces: Sequence[Piece]) -> str:
    return "".join([piece.text for piece in pieces]).strip()


def span_of(pieces: Sequence[Piece]) -> Span:
    first, last = pieces[0], pieces[-1]
    indent = len(first.source_text) - len(first.source_text.lstrip())
    length = len(last.source_text.rstrip())
    return Span(
        start=first.start + indent,
        end=last.start + length,
        start_line=first.line + first.source_text.count("\n", 0, indent),
        end_line=last.line + last.source_text.count("\n", 0, length),
    )


def rough_size(pieces: Sequence[Piece]) -> int:
    """The tokens of the pieces, with the few that the white space at either end takes."""
    return sum([piece.tokens for piece in pieces])


def size_of(pieces: Sequence[Piece]) -> int:
    """The tokens of `content_of(pieces)`, without counting it all again."""
    return rough_size(pieces) - opening_slack(pieces[0]) - closing_slack(pieces[-1])


def opening_slack(piece: Piece) -> int:
    """The tokens that a piece loses with its indentation when it begins a chunk."""
    text = piece.text
    if not text[0].isspace():
        return 0
    word = text.split(None, 1)[0][:WORD_CHARS]
    head = text[: text.index(word) + len(word)]
    return count_tokens(head) - count_tokens(word)


def closing_slack(piece: Piece) -> int:
    """The tokens that a piece loses with the white space after it when it ends a chunk."""
    body = piece.text.rstrip()
    if len(body) == len(piece.text):
        return 0
    tail = piece.text[max(body.rfind(" "), body.rfind("\n") + 1, len(body) - WORD_CHARS, 0) :]
    return count_tokens(tail) - count_tokens(tail.rstrip())
