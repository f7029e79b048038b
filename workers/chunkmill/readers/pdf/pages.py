"""The words on a PDF's pages as liteparse finds them, and its failures as our errors.

Its own paragraphs are not used: on a page with a table it can take justified prose for columns and
shuffle the words.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any

from chunkmill.model.blocks import Table
from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.text.tables.plain.lines import is_figure

BATCH_PAGES = 50
ALL_PAGES = 2**31 - 1
"""Unless told otherwise, liteparse stops at 1,000 pages without a word."""

_BOLD_WEIGHT = 600
_SLANT = 5
_HEADING_SIZE = 1.3
_is_bold = re.compile(r"(?i)bold|black|heavy|demi|-medi|cmbx").search
_is_monospaced = re.compile(r"(?i)courier|mono(?!type)|consol|menlo|cmtt").search
_WORD = re.compile(r"[^\W_]+")
_MARKUP = re.compile(r"\\([^\w\s]|_)|\*+")


@dataclass(slots=True)
class Piece:
    """A run of text in one font, or a whole table. Lengths are in points from the top left."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    size: float = 0
    is_bold: bool = False
    is_monospaced: bool = False
    table: Table | None = None

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


@dataclass(slots=True)
class Page:
    number: int
    height: float
    pieces: list[Piece]
    turned: list[str]
    """Text that runs another way than the rest, such as the label of an axis."""
    is_blank: bool


class Pdf:
    def __init__(self, data: bytes) -> None:
        try:
            import liteparse
        except ImportError:
            cause = "reading PDF needs an extra; in chunkmill's checkout, pip install '.[pdf]'"
            raise DocumentError(ErrorCode.MISSING_EXTRA, cause) from None
        # liteparse hands anything that is not a PDF to other programs to convert.
        start = data.find(b"%PDF-", 0, 1024)
        if start < 0:
            raise DocumentError(ErrorCode.MALFORMED_DOCUMENT, "it is not a PDF: it has no %PDF header")
        self._data = data[start:]
        self._error = liteparse.ParseError
        self._parser = partial(
            liteparse.LiteParse,
            ocr_enabled=False,
            quiet=True,
            max_pages=ALL_PAGES,
            keep_headers_footers=True,
            extract_links=False,
            extract_text_metadata=True,
        )

    def batches(self) -> Iterator[list[Page]]:
        parser = self._parser(extract_blocks=True, extract_content_bounds=True)
        with self._our_errors():
            for batch in parser.parse_batches(self._data, BATCH_PAGES):
                yield [_page(page) for page in batch.result.pages]

    def band(self, page: Page, top: float, bottom: float) -> list[Piece]:
        """The pieces between two heights of a page, read with the rest of it cropped away."""
        above, below = (min(max((length - 2) / page.height, 0), 1) for length in (top, page.height - bottom))
        parser = self._parser(target_pages=str(page.number), crop_box=(above, 0, below, 0))
        with self._our_errors():
            return [piece for parsed in parser.parse(self._data).pages for piece in _page(parsed).pieces]

    @contextmanager
    def _our_errors(self) -> Iterator[None]:
        try:
            yield
        except self._error as error:
            if "password" in str(error).lower():
                cause = "the PDF is encrypted and needs a password; save a copy without one"
                raise DocumentError(ErrorCode.ENCRYPTED, cause) from None
            cause = f"the PDF is damaged or cut short ({error})"
            raise DocumentError(ErrorCode.MALFORMED_DOCUMENT, cause) from None


def _page(parsed: Any) -> Page:
    """A page whose text mostly lies on its side is turned, as its reader would turn it."""
    items = [item for item in parsed.text_items if item.text.strip()]
    chars: Counter[int | None] = Counter()
    for item in items:
        chars[_quarter_turns(item)] += len(item.text)
    turns = max(range(4), key=chars.__getitem__)
    turned = [item.text.strip() for item in items if _quarter_turns(item) != turns]
    pieces = [_piece(item) for item in items if _quarter_turns(item) == turns]
    width, height = parsed.width, parsed.height
    for _ in range(turns):
        for at in pieces:
            at.left, at.right, at.top, at.bottom = at.top, at.bottom, width - at.right, width - at.left
        width, height = height, width
    for block in parsed.blocks or []:
        if block.kind == "table" and block.bbox and not turns:
            pieces = _with_table(pieces, block)
    return Page(parsed.page_num, height, pieces, turned, parsed.content_bounds is None)


def _quarter_turns(item: Any) -> int | None:
    """Clockwise. None for slanted text."""
    turns, rest = divmod(item.rotation + _SLANT, 90)
    return int(turns) % 4 if rest <= 2 * _SLANT else None


def _piece(item: Any) -> Piece:
    font = item.font_name or ""
    box = item.x, item.x + item.width, item.y, item.y + item.height
    size = round(2 * (item.font_height or item.height)) / 2
    is_bold = bool(_is_bold(font)) or (item.font_weight or 0) >= _BOLD_WEIGHT
    return Piece(item.text.strip(), *box, size, is_bold, bool(_is_monospaced(font)))


def _with_table(pieces: list[Piece], block: Any) -> list[Piece]:
    """Takes liteparse's reading of a table of words, whose cells may wrap, if it is plainly sound.

    Tables of figures come out better from the plain-text rules.
    """
    # Cells come as Markdown: an escaped character is the PDF's own, and other asterisks are emphasis.
    grid = [
        [_MARKUP.sub(lambda found: found[1] or "", cell.text) for cell in row]
        for row in [*([block.header] if block.header else []), *block.rows]
    ]
    cells = [cell for row in grid for cell in row if cell]
    box = block.bbox
    whole = Piece("", box.x, box.x + box.width, box.y, box.y + box.height, table=Table(grid[0], grid[1:]))
    inside: list[Piece] = []
    outside: list[Piece] = []
    for piece in pieces:
        is_inside = (
            whole.top <= piece.middle <= whole.bottom
            and whole.left < piece.right
            and piece.left < whole.right
        )
        (inside if is_inside else outside).append(piece)
    is_sound = (
        len(grid) > 1
        and any(sum(map(bool, row)) > 1 for row in grid)
        and not _holds_heading(inside)
        and 5 * sum(bool(is_figure(cell.replace(" ", ""))) for cell in cells) < 2 * len(cells)
        and all(piece.right - piece.left < 0.7 * box.width and not piece.table for piece in inside)
        and 2 * sum(row[0][:1].islower() for row in grid) < len(grid)
        and Counter(_WORD.findall(" ".join(cells)))
        == Counter(_WORD.findall(" ".join(p.text for p in inside)))
    )
    return [*outside, whole] if is_sound else pieces


def _holds_heading(pieces: list[Piece]) -> bool:
    """A heading's number and words line up as cells do, and draw the text below into the table."""
    sizes = [piece.size for piece in pieces]
    return bool(sizes) and max(sizes) > _HEADING_SIZE * median(sizes)
