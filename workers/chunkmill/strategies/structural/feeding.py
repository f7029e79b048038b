"""Takes a document's blocks through the section machine and the tokenizer, and lays them out as pieces."""

from collections.abc import Iterable, Iterator

from chunkmill.model.blocks import Block, BlockKind
from chunkmill.strategies.structural.boundaries import Boundary
from chunkmill.strategies.structural.contexts import Contexts
from chunkmill.strategies.structural.dividing import Divider, Lead
from chunkmill.strategies.structural.pieces import HEADING, TABLE, TEXT, Pieces, opens_with_words
from chunkmill.strategies.structural.sizes import Sizes
from chunkmill.text.budgets import Ruler
from chunkmill.text.sections import Sections, Step
from chunkmill.text.sentences import ends_sentence

_PARTS_AT_ONCE = 2000
_ROLES = dict.fromkeys(BlockKind, TEXT) | {BlockKind.HEADING: HEADING, BlockKind.TABLE: TABLE}
# These belong with the text before them, and may stand in the middle of its sentence.
_ASIDES = frozenset({BlockKind.SEPARATOR, BlockKind.PAGE_BREAK, BlockKind.FOOTNOTE})
# Looking up an enum's member takes as long as all the other work on a block.
_OPEN, _BEGIN, _CONTINUE, _LIST_ITEM = Step.OPEN, Step.BEGIN, Step.CONTINUE, BlockKind.LIST_ITEM
_HEADING, _AFTER_HEADING = Boundary.HEADING, Boundary.AFTER_HEADING
_BLOCK, _ITEM, _NESTED_ITEM = Boundary.BLOCK, Boundary.ITEM, Boundary.NESTED_ITEM


class Feeder:
    """Holds one document's open sections, and the headings that still wait for their text."""

    def __init__(self, pieces: Pieces, sizes: Sizes, ruler: Ruler, contexts: Contexts) -> None:
        self._pieces, self._ruler, self._max = pieces, ruler, sizes.max_tokens
        self._sections, self._divider = Sections(), Divider(sizes, ruler, contexts)
        self._small = self._divider.small(contexts.least_room)
        self._lead, self._lead_tokens = "", 0

    def feed(self, batches: Iterable[list[Block]]) -> Iterator[None]:
        """Adds to the pieces, and yields whenever enough are there to pack."""
        sections, pieces, small = self._sections, self._pieces, self._small
        # Text that follows text leaves the section machine as it is, so most blocks go past it.
        in_text = False
        for batch in batches:
            texts = [block.text for block in batch]
            for block, text, tokens in zip(batch, texts, self._ruler.count_each(texts), strict=True):
                role, ordinary = _ROLES[block.kind], not text[0].isspace() or opens_with_words(text)
                if not ordinary and text.isspace():
                    yield from self._add_parts(block, tokens, self._boundary_below_heading())
                    continue
                if role == HEADING or not in_text:
                    step = sections.feed(block)
                    boundary = _HEADING if step is _OPEN else self._boundary_below_heading()
                    in_text = step is _BEGIN or step is _CONTINUE
                elif block.continues or block.kind in _ASIDES:
                    boundary = self._boundary_in_text(block)
                else:
                    boundary = _BLOCK
                size = tokens + self._lead_tokens
                if ordinary and (size <= small or self._divider.keeps_whole(block, size, sections.path)):
                    pieces.blocks.append(block)
                    pieces.tokens.append(tokens)
                    pieces.boundaries.append(boundary)
                    pieces.roles.append(role)
                    pieces.paths.append(sections.path)
                else:
                    yield from self._add_parts(block, tokens, boundary)
                if role != HEADING:
                    self._lead, self._lead_tokens = "", 0
                elif self._lead_tokens <= self._max:
                    self._lead, self._lead_tokens = self._lead + text, self._lead_tokens + tokens
            yield

    def _boundary_below_heading(self) -> Boundary:
        """No cut may follow a heading. One may follow its separator, as a last resort."""
        return _AFTER_HEADING if self._lead else Boundary.LINE

    def _boundary_in_text(self, block: Block) -> Boundary:
        if block.depth and block.kind not in _ASIDES:
            return _ITEM if block.depth == 1 and block.kind is _LIST_ITEM else _NESTED_ITEM
        before = self._pieces.blocks[-1:]
        return Boundary.PASSAGE if before and ends_sentence(before[0].text) else Boundary.LINE

    def _add_parts(self, block: Block, tokens: int, boundary: Boundary) -> Iterator[None]:
        path, lead = self._sections.path, Lead(self._lead, self._lead_tokens)
        for number, part in enumerate(self._divider.parts(block, tokens, boundary, path, lead), 1):
            self._pieces.add_part(part, path)
            if not number % _PARTS_AT_ONCE:
                yield
