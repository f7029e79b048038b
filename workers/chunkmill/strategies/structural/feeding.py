"""Takes a document's blocks through the section machine and the tokenizer, and lays them out as pieces."""

from collections.abc import Iterable, Iterator
from itertools import islice

from chunkmill.model.blocks import Block, BlockKind
from chunkmill.strategies.structural.boundaries import Boundary
from chunkmill.strategies.structural.contexts import Contexts
from chunkmill.strategies.structural.dividing import Divider, Lead
from chunkmill.strategies.structural.pieces import HEADING, TRAITS, Pieces, opens_with_words
from chunkmill.strategies.structural.sizes import Sizes
from chunkmill.text.budgets import Ruler
from chunkmill.text.sections import Sections, Step
from chunkmill.text.sentences import ends_sentence

_PARTS_AT_ONCE = 2000
# These belong with the text before them, and may stand in the middle of its sentence.
_ASIDES = frozenset({BlockKind.SEPARATOR, BlockKind.PAGE_BREAK, BlockKind.FOOTNOTE})
# Looking up an enum's member takes as long as all the other work on a block.
_OPEN, _BEGIN, _CONTINUE, _LIST_ITEM = Step.OPEN, Step.BEGIN, Step.CONTINUE, BlockKind.LIST_ITEM
_HEADING, _AFTER_HEADING, _LINE = Boundary.HEADING, Boundary.AFTER_HEADING, Boundary.LINE
_BLOCK, _ITEM, _NESTED_ITEM = Boundary.BLOCK, Boundary.ITEM, Boundary.NESTED_ITEM


class Feeder:
    """Holds one document's open sections."""

    def __init__(self, pieces: Pieces, sizes: Sizes, ruler: Ruler, contexts: Contexts) -> None:
        self._pieces, self._ruler, self._max = pieces, ruler, sizes.max_tokens
        self._sections, self._divider = Sections(), Divider(sizes, ruler, contexts)
        self._small = self._divider.small(contexts.least_room)

    def feed(self, batches: Iterable[list[Block]]) -> Iterator[None]:
        """Adds to the pieces, and yields whenever enough are there to pack."""
        sections, pieces, small = self._sections, self._pieces, self._small
        # Text that follows text leaves the section machine as it is, so most blocks go past it.
        in_text, path = False, sections.path
        # The headings that still wait for their text.
        lead, lead_tokens = "", 0
        for batch in batches:
            texts = [block.text for block in batch]
            for block, text, tokens in zip(batch, texts, self._ruler.count_each(texts), strict=True):
                traits, ordinary = TRAITS[block.kind], not text[0].isspace() or opens_with_words(text)
                if not ordinary and text.isspace():
                    yield from self._add_parts(block, tokens, _below(lead), Lead(lead, lead_tokens))
                    continue
                if traits & HEADING or not in_text:
                    step, path = sections.feed(block), sections.path
                    boundary = _HEADING if step is _OPEN else _below(lead)
                    in_text = step is _BEGIN or step is _CONTINUE
                elif block.continues or block.kind in _ASIDES:
                    boundary = self._boundary_in_text(block)
                else:
                    boundary = _BLOCK
                size = tokens + lead_tokens
                if ordinary and (size <= small or self._divider.keeps_whole(block, size, path)):
                    pieces.blocks.append(block)
                    pieces.texts.append(text)
                    pieces.tokens.append(tokens)
                    pieces.boundaries.append(boundary)
                    pieces.traits.append(traits)
                    pieces.paths.append(path)
                else:
                    yield from self._add_parts(block, tokens, boundary, Lead(lead, lead_tokens))
                if not traits & HEADING:
                    lead, lead_tokens = "", 0
                elif lead_tokens <= self._max:
                    lead, lead_tokens = lead + text, lead_tokens + tokens
            yield

    def _boundary_in_text(self, block: Block) -> Boundary:
        if block.depth and block.kind not in _ASIDES:
            return _ITEM if block.depth == 1 and block.kind is _LIST_ITEM else _NESTED_ITEM
        before = self._pieces.texts[-1:]
        return Boundary.PASSAGE if before and ends_sentence(before[0]) else _LINE

    def _add_parts(self, block: Block, tokens: int, boundary: Boundary, lead: Lead) -> Iterator[None]:
        path = self._sections.path
        parts = self._divider.parts(block, tokens, boundary, path, lead)
        while some := list(islice(parts, _PARTS_AT_ONCE)):
            self._pieces.add_parts(some, path)
            if len(some) == _PARTS_AT_ONCE:
                yield


def _below(lead: str) -> Boundary:
    """No cut may follow a heading. One may follow its separator, as a last resort."""
    return _AFTER_HEADING if lead else _LINE
