"""Pieces, which chunks are packed from. Each fits in a chunk. Nearly all are whole blocks."""

import re
from dataclasses import dataclass, field

from chunkmill.model.blocks import Block

Path = tuple[str, ...]

# A piece's role. Roles are kept as bytes, with 0 for plain text, so that the rest are found at little cost.
TEXT, HEADING, TABLE, PART = range(4)

_BLANK_LINES = re.compile(r"(?:[^\S\n]*+\n)*+")


@dataclass(slots=True)
class Part(Block):
    """Some of a block, or a block that opens with a blank line. `continues` is false for a block's first."""

    tokens: int = 0
    boundary: int = 0
    """The `Boundary` before it."""
    mid_line: bool = False
    adds_up: bool = False
    """Its cl100k count adds up with that of the text before it."""
    header: str | None = None
    """In a divided table, the header row, which may be empty."""

    def margin(self) -> int:
        """How much white space a chunk that starts here leaves out. A line keeps its indentation."""
        if self.mid_line:
            return len(self.text) - len(self.text.lstrip())
        blank = _BLANK_LINES.match(self.text)
        return blank.end() if blank else 0


@dataclass(slots=True)
class Pieces:
    """Consecutive pieces, as columns: an object for each would cost as much as tokenizing it."""

    blocks: list[Block] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    boundaries: bytearray = field(default_factory=bytearray)
    """The `Boundary` before each."""
    roles: bytearray = field(default_factory=bytearray)
    paths: list[Path] = field(default_factory=list)

    def add_part(self, part: Part, path: Path) -> None:
        self.blocks.append(part)
        # Some tokenizers count white space as nothing, and any amount of it would then be held.
        self.tokens.append(part.tokens or 1)
        self.boundaries.append(part.boundary)
        self.roles.append(PART)
        self.paths.append(path)

    def drop(self, count: int) -> None:
        for column in (self.blocks, self.tokens, self.boundaries, self.roles, self.paths):
            del column[:count]


def opens_with_words(text: str) -> bool:
    """Whether its first line is not blank."""
    return bool(text[: text.find("\n") + 1 or None].strip())
