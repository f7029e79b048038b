"""Checks that a run is whole. Every stage does, because a delayed commit can splice two transactions."""

from collections.abc import Iterator
from dataclasses import replace

from chunkmill.model.codec import decode
from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.events import Chunk, DocumentStarted, Event
from chunkmill.model.messages import Record
from chunkmill.model.runs import Run
from chunkmill.stages.contract import Delivery


def opening_event(first: Record) -> Event | None:
    """The event that a delivery begins with, or None for a type that this release does not know."""
    event = decode(first.value or b"")
    if event and getattr(event, "document_id", None) != first.key:
        raise DocumentError(ErrorCode.MALFORMED_EVENT, "an event's key is not its document id")
    return event


def opening_of_run(delivery: Delivery, event: Event) -> DocumentStarted:
    """`event` is the delivery's first. Its header must agree, because runs are gathered by header."""
    if not isinstance(event, DocumentStarted) or not delivery.opens_run:
        raise DocumentError(ErrorCode.INCOMPLETE_RUN, f"a `{event.type}` event stands outside any run")
    return event


def check_framing(run: Run) -> Run:
    """The same run, whose `chunks` now raises at a wrong index, a stranger or a wrong count."""
    started, completed = run.started, run.completed
    identity = (started.document_id, started.version)
    if (completed.document_id, completed.version) != identity:
        raise _broken("`document.completed` belongs to another run")
    if [page.page for page in run.outline_pages] != list(range(len(run.outline_pages))):
        raise _broken("a page of the outline is missing or repeated")

    def chunks() -> Iterator[Chunk]:
        count = 0
        for chunk in run.chunks():
            if chunk.index != count:
                raise _broken(f"chunk {chunk.index} stands where chunk {count} should")
            if (chunk.document_id, chunk.version) != identity:
                raise _broken(f"chunk {count} belongs to another run")
            count += 1
            yield chunk
        if count != completed.chunk_count:
            raise _broken(f"it has {count} chunks and `document.completed` counts {completed.chunk_count}")

    return replace(run, chunks=chunks)


def _broken(cause: str) -> DocumentError:
    return DocumentError(ErrorCode.INCOMPLETE_RUN, f"its run is broken: {cause}")
