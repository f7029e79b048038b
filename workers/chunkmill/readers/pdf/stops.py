"""Brings back the full stops that liteparse discards along with a page's dot leaders.

Where lone dots make up much of a page it drops them all, also those that end sentences. It judges only what
is inside the crop, so the prose between the tables is read again by itself.
"""

from itertools import groupby, pairwise

from chunkmill.readers.pdf.lines import Line, lines_of
from chunkmill.readers.pdf.pages import Page, Pdf, Piece

_MOST_BANDS = 4
_PROSE_WORDS = 8


def lines_with_stops(pdf: Pdf, page: Page) -> list[Line]:
    lines = lines_of(page.pieces)
    bands = [(is_row, list(band)) for is_row, band in groupby(lines, key=_is_row)]
    doubtful = [band for is_row, band in bands if not is_row and len(bands) > 1 and _lacks_stop(band)]
    for band in doubtful[:_MOST_BANDS]:
        pieces = [piece for line in band for piece in line.pieces]
        again = pdf.band(page, min(piece.top for piece in pieces), max(piece.bottom for piece in pieces))
        if _letters(again) == _letters(pieces):
            band[:] = lines_of(again)
    return [line for _, band in bands for line in band]


def _is_row(line: Line) -> bool:
    """It has a gap that a leader could have filled, and a figure at its end."""
    pieces = line.pieces
    has_gap = any(b.left - a.right > 3 * line.main.size for a, b in pairwise(pieces))
    return bool(line.main.table) or (has_gap and any(map(str.isdigit, pieces[-1].text)))


def _lacks_stop(band: list[Line]) -> bool:
    """A paragraph seems to end with no punctuation."""
    margin = max(line.pieces[-1].right for line in band)
    return any(
        line.words[-1].isalnum() and (line is band[-1] or line.pieces[-1].right < 0.85 * margin)
        for above, line in zip([band[0], *band], band, strict=False)
        if above.words.count(" ") >= _PROSE_WORDS
    )


def _letters(pieces: list[Piece]) -> list[str]:
    return sorted(filter(str.isalnum, "".join(piece.text for piece in pieces)))
