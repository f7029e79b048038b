"""A run of pieces, measured exactly as the chunk that it would make."""

from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import compress
from string import punctuation

from chunkmill.strategies.structural.contexts import Context, Contexts
from chunkmill.strategies.structural.pieces import NOT_BODY, PART, Part, Path, Pieces, marking
from chunkmill.text.budgets import Ruler
from chunkmill.text.sections import shared_path
from chunkmill.text.tokens import count_tokens

_BODY, _PARTS = marking(NOT_BODY, present=False), marking(PART)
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
    content, traits = "".join(pieces.texts[first:cut]).rstrip(), pieces.traits[first:cut]
    path = pieces.paths[first]
    if path is not pieces.paths[cut - 1]:
        path = _body_path(pieces.paths[first:cut], traits)
    margin, header, adds_up = 0, "", ruler.is_cl100k
    if 1 in traits.translate(_PARTS):
        parts = [block for block in pieces.blocks[first:cut] if isinstance(block, Part)]
        header = next(filter(None, [part.header for part in parts]), "")
        adds_up = adds_up and all(part.adds_up for part in parts)
        if traits[0] & PART and (margin := parts[0].margin()):
            content, adds_up = content[margin:], False
    tokens = total - _trailing_tokens(pieces.texts[cut - 1]) if adds_up else ruler.count(content)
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


def _body_path(paths: list[Path], traits: bytearray) -> Path:
    """The deepest path shared by all the body text, or by whatever there is if it has none."""
    return reduce(shared_path, set(compress(paths, traits.translate(_BODY))) or paths)
