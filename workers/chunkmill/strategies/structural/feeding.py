"""Takes a document's blocks through the section machine and the tokenizer, and lays them out as pieces."""

from collections.abc import Iterable, Iterator

from chunkmill.model.blocks import Block, BlockKind
from chunkmill.strategies.structural.boundaries import Boundary
from chunkmill.strategies.structural.contexts import Contexts
from chunkmill.strategies.structural.dividing import MARGIN, Divider, Lead
from chunkmill.strategies.structural.pieces import HEADING, PART, TABLE, TEXT, Pieces, opens_with_words
from chunkmill.strategies.structural.sizes import Sizes
from chunkmill.text.budgets import Ruler
from chunkmill.text.sections import Sections, Step
from chunkmill.text.sentences import ends_sentence

_PARTS_AT_ONCE = 2000
_ROLES = dict.fromkeys(BlockKind, TEXT) | {BlockKind.HEADING: HEADING, BlockKind.TABLE: TABLE}
# These belong with the text before them, and may stand in the middle of its sentence.
_ASIDES = frozenset({BlockKind.SEPARATOR, BlockKind.PAGE_BREAK, BlockKind.FOOTNOTE})
# Looking up an enum's member takes as long as all the other work on a block.
_OPEN, _CONTINUE, _LIST_ITEM = Step.OPEN, Step.CONTINUE, BlockKind.LIST_ITEM
_HEADING, _AFTER_HEADING = Boundary.HEADING, Boundary.AFTER_HEADING
_BLOCK, _ITEM, _NESTED_ITEM = Boundary.BLOCK, Boundary.ITEM, Boundary.NESTED_ITEM


def feed(
    batches: Iterable[list[Block]], pieces: Pieces, sizes: Sizes, ruler: Ruler, contexts: Contexts
) -> Iterator[None]:
    """Adds to `pieces`, and yields whenever enough is there to pack."""
    sections, divider, add = Sections(), Divider(sizes, ruler, contexts), pieces.add
    # A block up to this size needs no dividing, whatever its context.
    small = contexts.least_room - max(sizes.min_tokens, MARGIN)
    small = min(small, sizes.overlap_tokens or small)
    # The headings that still wait for their text.
    lead, lead_tokens, previous = "", 0, ""
    for batch in batches:
        texts = [block.text for block in batch]
        for block, text, tokens in zip(batch, texts, ruler.count_each(texts), strict=True):
            role, ordinary = _ROLES[block.kind], not text[0].isspace() or opens_with_words(text)
            blank = not ordinary and text.isspace()
            if blank or (step := sections.feed(block)) is not _CONTINUE:
                opens = not blank and step is _OPEN
                boundary = _HEADING if opens else _AFTER_HEADING if lead else Boundary.LINE
            elif block.continues or block.kind in _ASIDES:
                boundary = _weak_boundary(block, previous)
            else:
                boundary = _BLOCK
            if ordinary and tokens + lead_tokens <= small:
                add(block, tokens, boundary, role, sections.path)
            else:
                parts = divider.parts(block, tokens, boundary, sections.path, Lead(lead, lead_tokens))
                for number, part in enumerate(parts, 1):
                    add(part, part.tokens or 1, part.boundary, PART, sections.path)
                    if not number % _PARTS_AT_ONCE:
                        yield
            if blank:
                continue
            if role != HEADING:
                lead, lead_tokens, previous = "", 0, text
            elif lead_tokens <= sizes.max_tokens:
                lead, lead_tokens = lead + text, lead_tokens + tokens
        yield


def _weak_boundary(block: Block, previous: str) -> Boundary:
    if not block.depth or block.kind in _ASIDES:
        return Boundary.PASSAGE if ends_sentence(previous) else Boundary.LINE
    return _ITEM if block.depth == 1 and block.kind is _LIST_ITEM else _NESTED_ITEM
