"""Divides a large block into parts that each fit in a chunk, at the strongest boundaries that will do."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

from chunkmill.model.blocks import Block, BlockKind
from chunkmill.strategies.structural.boundaries import CELLS, CODE, PROSE, TITLE, Boundary, Rule
from chunkmill.strategies.structural.contexts import Context, Contexts
from chunkmill.strategies.structural.pieces import Part, Path, opens_with_words
from chunkmill.strategies.structural.sizes import Sizes
from chunkmill.text.budgets import Ruler
from chunkmill.text.tables import table_layout

# Trimming a text can change its count. Within this many tokens of the budget, it is counted as it will stand.
_MARGIN = 16
_COUNTED_AT_ONCE = 512
_HEADER_CHARS = 4096
_AFTER_HEADING = Boundary.AFTER_HEADING
_RULES = {BlockKind.CODE: CODE, BlockKind.HEADING: TITLE, BlockKind.TABLE: ()}
_TRAILING_SPACE = Rule(Boundary.WORD, lambda text: [len(text.rstrip())])


class Lead(NamedTuple):
    """The headings directly above a block, which must share a chunk with its first part."""

    text: str
    tokens: int


_NO_LEAD = Lead("", 0)


class Divider:
    def __init__(self, sizes: Sizes, ruler: Ruler, contexts: Contexts) -> None:
        self._min, self._overlap = sizes.min_tokens, sizes.overlap_tokens
        self._ruler, self._contexts = ruler, contexts

    def small(self, room: int) -> int:
        """A size up to which nothing needs dividing."""
        return min(room - max(self._min, _MARGIN), self._overlap or room)

    def keeps_whole(self, block: Block, tokens: int, path: Path) -> bool:
        """Whether the block plainly needs no dividing under this path. `tokens` includes its lead."""
        room = self._contexts.of(path).room
        return tokens <= (room - _MARGIN if block.kind in _RULES else self.small(room))

    def parts(self, block: Block, tokens: int, boundary: int, path: Path, lead: Lead) -> Iterator[Part]:
        part = Part(block.kind, block.text, block.start, block.line, form=block.form)
        part.tokens, part.boundary, part.adds_up = tokens, boundary, opens_with_words(block.text)
        context, rules = self._contexts.of(path), _RULES.get(block.kind, PROSE)
        # Headings that fill a chunk by themselves cannot be kept with their text.
        if rules is TITLE or lead.tokens >= context.room - 1:
            lead = _NO_LEAD
        if block.kind is BlockKind.TABLE and not self._fits(part, lead, context):
            layout = table_layout(block.text, block.form)
            header = layout.header[:_HEADER_CHARS].strip()
            part.header, context = header, self._contexts.of(path, header)
            rules = (Rule(Boundary.ROW, lambda _: layout.row_starts[1:]), *CELLS)
        return self._divided(part, rules, lead, context)

    def _divided(self, part: Part, rules: tuple[Rule, ...], lead: Lead, context: Context) -> Iterator[Part]:
        if part.text.isspace():
            yield part
        elif rules and self._must_divide(part, rules[0], lead, context):
            small = self.small(context.room)
            for smaller in self._split(part, rules[0]):
                if smaller.tokens + lead.tokens <= small:
                    yield smaller
                else:
                    yield from self._divided(smaller, rules[1:], lead, context)
                if not smaller.text.isspace():
                    lead = _NO_LEAD
        elif part.tokens + lead.tokens > context.room:
            yield from self._split(part, _TRAILING_SPACE)
        else:
            yield part

    def _must_divide(self, part: Part, rule: Rule, lead: Lead, context: Context) -> bool:
        if rule.eager and part.tokens + lead.tokens > context.room - self._min:
            return True
        # Overlap is made of whole pieces, so prose must come in pieces no larger.
        if 0 < self._overlap < part.tokens and part.kind not in _RULES and rule.boundary >= Boundary.WORD:
            return True
        return not self._fits(part, lead, context)

    def _fits(self, part: Part, lead: Lead, context: Context) -> bool:
        spare = context.room - part.tokens - lead.tokens
        if spare >= _MARGIN:
            return True
        body = part.text[0 if lead.text else part.margin() :].rstrip()
        if spare < -_MARGIN and len(part.text) - len(body) < _MARGIN // 4:
            return False
        return self._ruler.count(context.prefix + lead.text + body) <= self._contexts.none.room

    def _split(self, whole: Part, rule: Rule) -> Iterator[Part]:
        text, line, boundary = whole.text, whole.line, whole.boundary
        inner = (offset for offset in rule.find(text) if 0 < offset < len(text))
        spans = pairwise(chain([0], inner, [len(text)]))
        while some := list(islice(spans, _COUNTED_AT_ONCE)):
            if some[0] == (0, len(text)):
                yield whole
                return
            texts = [text[start:end] for start, end in some]
            for (start, _), own, tokens in zip(some, texts, self._ruler.count_each(texts), strict=True):
                part = Part(whole.kind, own, whole.start + start, line, 0, True, whole.form)
                part.tokens, part.boundary, part.header = tokens, boundary, whole.header
                if not start:
                    part.continues, part.mid_line = whole.continues, whole.mid_line
                    part.adds_up = whole.adds_up and not own.isspace()
                elif text[start - 1] == "\n":
                    part.adds_up = not own[0].isspace() or opens_with_words(own)
                else:
                    part.mid_line = True
                    part.adds_up = own[0] == " " and not text[start - 1].isspace() and not own.isspace()
                yield part
                line += own.count("\n")
                if boundary != _AFTER_HEADING or not own.isspace():
                    boundary = rule.boundary
