"""What the validate stage requires of a book's chunks, by the sizes of their own run."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from pydantic import ValidationError

from chunkmill.model.codec import first_problem
from chunkmill.model.events import Chunk
from chunkmill.model.runs import Run
from chunkmill.strategies.checking import broken_rule, stated_sizes
from chunkmill.strategies.headings.options import Sizes
from chunkmill.strategies.headings.records import SectionRecord


@dataclass(slots=True)
class Book:
    hard_limit: int
    uids: Counter[str] = field(default_factory=Counter)
    part_counts: Counter[str] = field(default_factory=Counter)
    """By `original_chunk_uid`."""
    covered: int = 0
    """Where the chunk before ends."""


def _unique_uid(chunk: Chunk, book: Book) -> str | None:
    uid = chunk.chunk["uid"]
    return None if book.uids[uid] == 1 else f"{book.uids[uid]} chunks have the uid {uid}"


def _parent(chunk: Chunk, book: Book) -> str | None:
    parent = chunk.chunk["metadata"]["parent_chunk_uid"]
    found = parent is None or parent in book.uids or parent in book.part_counts
    return None if found else f"no chunk is its parent {parent}"


def _links(chunk: Chunk, book: Book) -> str | None:
    metadata = chunk.chunk["metadata"]
    linked = [*metadata.get("sibling_chunks", ()), *metadata["references"]]
    return next((f"it names {uid}, which no chunk has" for uid in linked if uid not in book.uids), None)


def _parts(chunk: Chunk, book: Book) -> str | None:
    metadata = chunk.chunk["metadata"]
    claimed, found = metadata.get("total_parts"), book.part_counts.get(metadata.get("original_chunk_uid"))
    return None if claimed == found else f"it is one of {claimed} parts, and there are {found}"


def _char_count(chunk: Chunk, book: Book) -> str | None:
    claimed, size = chunk.chunk["metadata"]["char_count"], len(chunk.content)
    return None if claimed == size else f"it claims {claimed} characters and has {size}"


def _hard_limit(chunk: Chunk, book: Book) -> str | None:
    content, tables = chunk.content, chunk.chunk["metadata"]["tables"]
    if len(content) <= book.hard_limit:
        return None
    if (
        len(tables) == 1
        and tables[0]["end"] == len(content)
        and "\n\n" not in content[: tables[0]["start"]].strip()
    ):
        return None
    return f"it has {len(content)} characters, over {book.hard_limit}, and is not one table with its heading"


def _order(chunk: Chunk, book: Book) -> str | None:
    start = chunk.span.start
    return (
        None
        if start >= book.covered
        else f"it starts at {start}, before the last one's end at {book.covered}"
    )


CHECKS: dict[str, Callable[[Chunk, Book], str | None]] = {
    "unique_uid": _unique_uid,
    "parent": _parent,
    "links": _links,
    "parts": _parts,
    "char_count": _char_count,
    "hard_limit": _hard_limit,
    "order": _order,
}


def checked(run: Run) -> Iterator[Chunk]:
    book = _survey(run)
    for chunk in run.chunks():
        for name, check in CHECKS.items():
            if problem := check(chunk, book):
                raise broken_rule(chunk, name, problem)
        book.covered = chunk.span.end
        yield chunk


def _survey(run: Run) -> Book:
    book = Book(stated_sizes(run.started, Sizes).hard_limit)
    for chunk in run.chunks():
        try:
            record = SectionRecord.model_validate(chunk.chunk, strict=True)
        except ValidationError as error:
            raise broken_rule(chunk, "record", first_problem(error)) from None
        book.uids[record.uid] += 1
        if record.metadata.original_chunk_uid:
            book.part_counts[record.metadata.original_chunk_uid] += 1
    return book
