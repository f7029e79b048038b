"""Turns a reader's blocks into pieces that know their section, and leaves the page breaks out."""

from collections.abc import Iterator
from typing import Any

from chunkmill.model.blocks import BlockKind, Document
from chunkmill.strategies.tiered.options import Sizes
from chunkmill.strategies.tiered.pieces import OPENERS, Part, Piece, Role, Section
from chunkmill.strategies.tiered.splitting import cleaned, fitted
from chunkmill.text.sections import Sections
from chunkmill.text.tokens import count_tokens

ROLES = {
    BlockKind.HEADING: Role.HEADING,
    BlockKind.SEPARATOR: Role.SEPARATOR,
    BlockKind.PARAGRAPH: Role.PROSE,
    BlockKind.QUOTE: Role.PROSE,
    BlockKind.LIST_ITEM: Role.LIST_ITEM,
    BlockKind.TABLE: Role.TABLE,
    BlockKind.FOOTNOTE: Role.FOOTNOTE,
    BlockKind.CODE: Role.CODE,
    BlockKind.FRONT_MATTER: Role.CODE,
}


def read_pieces(document: Document, facts: dict[str, Any], sizes: Sizes) -> Iterator[Piece]:
    held: Piece | None = None
    for piece, after_page_break in _whole_blocks(document, facts):
        if held:
            if after_page_break:
                _close_page(held, piece)
            yield from fitted(held, sizes.piece_tokens)
        held = piece
    if held:
        yield from fitted(held, sizes.piece_tokens)


def _whole_blocks(document: Document, facts: dict[str, Any]) -> Iterator[tuple[Piece, bool]]:
    body_start = facts["body_start"] or 0
    signature = range(*facts["signature_span"] or (0, 0))
    headings = Sections()
    section: Section | None = None
    after_page_break = False
    for block in document.blocks():
        role = ROLES.get(block.kind)
        if role is None or not block.text.strip():
            after_page_break = True
            continue
        part = Part.FRONT_MATTER if block.start < body_start else Part.BODY
        if block.start in signature:
            role = Role.SIGNATURE
        elif signature and block.start >= signature.stop:
            part = Part.APPENDIX
        elif block.start == facts["body_start"] and role is Role.HEADING:
            role = Role.PROSE
        if section and section.part is not part:
            headings = Sections()
        if role is Role.HEADING:
            headings.feed(block)
        opens = section is None or section.part is not part or role in OPENERS
        if section is None or opens:
            titles = tuple(title for title in headings.path if title)
            # An appendix that is headed "Appendix" need not say so twice.
            titles = titles[1:] if titles and titles[0].lower() == part.value.lower() else titles
            section = Section(section.number + 1 if section else 1, part, titles)
        text = cleaned(block.text)
        joined = block.continues and not opens and (role is Role.TABLE or block.kind is BlockKind.PARAGRAPH)
        piece = Piece(role, text, section, block.start, block.line, block.text, count_tokens(text))
        piece.form, piece.joined = block.form, joined and (after_page_break or not block.depth)
        yield piece, after_page_break
        after_page_break = False


def _close_page(last: Piece, first: Piece) -> None:
    """The blank lines at the foot of a page are no distance, and a sentence runs on across them."""
    runs_on = first.joined and last.role is not Role.FOOTNOTE
    last.text = last.text.rstrip() + ("\n" if runs_on else "\n\n")
    last.tokens = count_tokens(last.text)
