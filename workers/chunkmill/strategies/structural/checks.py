"""What the validate stage requires of a structural chunk, by the sizes of its own run."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from chunkmill.model.events import Chunk
from chunkmill.model.runs import Run
from chunkmill.strategies.checking import broken_rule, stated_sizes
from chunkmill.strategies.structural.sizes import Sizes
from chunkmill.text.budgets import Ruler, load_ruler


class Subject(NamedTuple):
    chunk: Chunk
    previous: Chunk | None
    sizes: Sizes
    ruler: Ruler


def budgeted_tokens(chunk: Chunk, ruler: Ruler) -> int:
    """The length of what is embedded. The stage itself checks that `token_count` is true."""
    if ruler.is_cl100k:
        return chunk.token_count + (ruler.count(f"{chunk.context}\n\n") if chunk.context else 0)
    return ruler.count(chunk.embedding_text) + ruler.special_tokens


def _has_text(subject: Subject) -> str | None:
    content = subject.chunk.content
    return None if content and not content.isspace() else "it is blank"


def _budget(subject: Subject) -> str | None:
    tokens, limit = budgeted_tokens(subject.chunk, subject.ruler), subject.sizes.max_tokens
    return None if tokens <= limit else f"it has {tokens} tokens with its context, and the budget is {limit}"


def _context_share(subject: Subject) -> str | None:
    tokens, limit = subject.ruler.count(subject.chunk.context), subject.sizes.context_tokens
    return None if tokens <= limit else f"its context has {tokens} tokens, and may have {limit}"


def _lines(subject: Subject) -> str | None:
    span, breaks = subject.chunk.span, subject.chunk.content.count("\n")
    spanned = span.end_line - span.start_line
    return None if breaks == spanned else f"the content has {breaks + 1} lines and the span {spanned + 1}"


def _order(subject: Subject) -> str | None:
    if subject.previous is None:
        return None
    span, before = subject.chunk.span, subject.previous.span
    earliest = before.start + 1 if subject.sizes.overlap_tokens else before.end
    if span.start >= earliest and span.end > before.end:
        return None
    return f"it spans {span.start} to {span.end}, after a chunk from {before.start} to {before.end}"


CHECKS: dict[str, Callable[[Subject], str | None]] = {
    "has_text": _has_text,
    "budget": _budget,
    "context_share": _context_share,
    "lines": _lines,
    "order": _order,
}


def checked(run: Run) -> Iterator[Chunk]:
    sizes = stated_sizes(run.started, Sizes)
    ruler, previous = load_ruler(sizes.tokenizer), None
    for chunk in run.chunks():
        subject = Subject(chunk, previous, sizes, ruler)
        for name, check in CHECKS.items():
            if problem := check(subject):
                raise broken_rule(chunk, name, problem)
        previous = chunk
        yield chunk
