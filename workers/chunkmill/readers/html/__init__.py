"""Reads a web page as a Markdown rendition of what a reader sees. Nothing is fetched and no script runs."""

from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborHTMLParser

from chunkmill.model.blocks import Block, Document
from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.limits import Limits
from chunkmill.readers.html.nesting import check_nesting
from chunkmill.readers.html.page import PageWriter
from chunkmill.readers.rendition import Rendition


def read_html(pieces: Iterable[str], document: Document, limits: Limits) -> Iterator[list[Block]]:
    tree = _parse("".join(pieces), limits)
    if title := tree.css_first("title:not(svg title)"):
        document.title = " ".join(title.text().split()) or None
    rendition = Rendition(limits)
    if tree.body:
        yield from PageWriter(rendition, document, limits).write(tree.body)
    if not rendition.offset and tree.css_first("script, frame, iframe, img, embed, object"):
        cause = "the page has no text of its own, only scripts, frames or images; save it from a browser"
        raise DocumentError(ErrorCode.NO_TEXT, cause)


def _parse(markup: str, limits: Limits) -> LexborHTMLParser:
    check_nesting(markup, limits)
    return LexborHTMLParser(markup)
