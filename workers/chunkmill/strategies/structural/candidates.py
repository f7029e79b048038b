"""A run of pieces, measured exactly as the chunk that it would make."""

from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import attrgetter
from string import punctuation

from chunkmill.model.blocks import Block, BlockKind
from chunkmill.strategies.structural.contexts import Context, Contexts
from chunkmill.strategies.structural.pieces import PART, Part, Path, Pieces
from chunkmill.text.budgets import Ruler
from chunkmill.text.sections import shared_path
from chunkmill.text.tokens import count_tokens

_NOT_BODY = frozenset({BlockKind.HEADING, BlockKind.FRONT_MATTER})
_adds_up = attrgetter("adds_up")
_TAIL_CHARS = 24
_NOT_IN_WORDS = " \n”’。" + punctuation


@dataclass(slots=True)
class Candidate:
    """Pieces `first` up to `cut`."""

    first: int
    cut: int
    content: str
    margin: int
    """The white space of the first piece that the content leaves out."""
    tokens: int
    """The content's length, in the budget's tokenizer."""
    path: Path
    header: str
    context: Context
    fits: bool


def measure(pieces: Pieces, first: int, cut: int, total: int, ruler: Ruler, contexts: Contexts) -> Candidate:
    """`total` is the sum of the pieces' counts."""
    blocks = pieces.blocks[first:cut]
    content = "".join([block.text for block in blocks]).rstrip()
    path = pieces.paths[first]
    if path is not pieces.paths[cut - 1]:
        path = _body_path(blocks, pieces.paths[first:cut])
    margin, header, adds_up = 0, "", ruler.is_cl100k
    if PART in pieces.roles[first:cut]:
        parts = [block for block in blocks if isinstance(block, Part)]
        header = next((part.header for part in parts if part.header), "")
        adds_up = adds_up and all(map(_adds_up, parts))
        if parts[0] is blocks[0] and (margin := parts[0].margin()):
            content, adds_up = content[margin:], False
    tokens = total - _trailing_tokens(blocks[-1].text) if adds_up else ruler.count(content)
    context = contexts.of(path, header)
    if ruler.is_cl100k:
        fits = tokens <= context.room
    else:
        fits = ruler.count(context.prefix + content) <= contexts.none.room
    return Candidate(first, cut, content, margin, tokens, path, header, context, fits)


def _trailing_tokens(text: str) -> int:
    """What the white space at the end adds to a cl100k count. It can merge with punctuation, never a word."""
    tail = text[-_TAIL_CHARS:]
    stem = tail.rstrip(_NOT_IN_WORDS)
    if stem[-1:].isalnum():
        return _trailing_tokens_of_ending(tail[len(stem) :])
    line = text[text.rstrip().rfind("\n") + 1 :]
    return count_tokens(line) - count_tokens(line.rstrip())


@lru_cache(maxsize=1024)
def _trailing_tokens_of_ending(ending: str) -> int:
    return count_tokens(ending) - count_tokens(ending.rstrip())


def _body_path(blocks: list[Block], paths: list[Path]) -> Path:
    """The deepest path shared by all the body text, or by whatever there is if it has none."""
    body = {
        paths[at]
        for at, block in enumerate(blocks)
        if block.kind not in _NOT_BODY and not block.text.isspace()
    }
    return reduce(shared_path, body or paths)
