"""Reads the text layer of a PDF as a Markdown rendition. It does no OCR."""

from collections.abc import Iterator
from typing import BinaryIO

from chunkmill.model.blocks import Block, BlockKind, Document
from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.limits import Limits
from chunkmill.readers.pdf.flow import Flow
from chunkmill.readers.pdf.habits import Habits
from chunkmill.readers.pdf.lines import columns_of
from chunkmill.readers.pdf.pages import Pdf
from chunkmill.readers.pdf.parts import ColumnReader, Part
from chunkmill.readers.pdf.stops import lines_with_stops
from chunkmill.readers.rendition import Rendition

_LISTED_PAGES = 10


def read_pdf(source: BinaryIO, document: Document, limits: Limits) -> Iterator[list[Block]]:
    rendition, habits = Rendition(limits), Habits()
    reader, flow = ColumnReader(habits, limits), Flow(rendition, habits, document.page_starts)
    scanned = []
    pdf = Pdf(source.read())
    for batch in pdf.batches():
        pages = [(page, lines_with_stops(pdf, page)) for page in batch]
        habits.learn(pages)
        for page, lines in pages:
            columns = [list(reader.parts(column)) for column in columns_of(habits.body_of(page, lines))]
            if page.turned:
                columns.append([Part(BlockKind.FOOTNOTE, " ".join(page.turned))])
            if not page.is_blank and not page.pieces and not page.turned:
                scanned.append(page.number)
            flow.write_page(columns)
            if rendition.full:
                yield rendition.take()
    flow.close()
    if not rendition.offset:
        cause = (
            "the PDF has no text, so it is probably a scan; run OCR on it first, for example with ocrmypdf"
        )
        raise DocumentError(ErrorCode.NO_TEXT, cause)
    if scanned:
        listed = ", ".join(map(str, scanned[:_LISTED_PAGES])) + ("…" if scanned[_LISTED_PAGES:] else "")
        document.warn("pages_without_text", f"these pages have no text, and may be scans: {listed}")
    yield rendition.take()
