"""A run: everything that one arrival of one document gave."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from chunkmill.model.codec import decode, encode
from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.events import (
    Chunk,
    DocumentCompleted,
    DocumentOutline,
    DocumentStarted,
    OutlineEntry,
    RunEvent,
)
from chunkmill.model.spool import Spool

HELD_CHARS = 2_000_000


@dataclass(frozen=True, slots=True)
class Run:
    started: DocumentStarted
    outline_pages: list[DocumentOutline]
    chunks: Callable[[], Iterator[Chunk]]
    """May be called again for another pass. A small run yields the same objects each time, so change
    chunks on the last pass only."""
    completed: DocumentCompleted

    @property
    def outline(self) -> list[OutlineEntry]:
        return [entry for page in self.outline_pages for entry in page.entries]

    def events(self) -> Iterator[RunEvent]:
        yield self.started
        yield from self.outline_pages
        yield from self.chunks()
        yield self.completed

    @classmethod
    def collect(cls, events: Iterable[RunEvent], *, spool: bool = True) -> "Run":
        """Gather a stage's output. With `spool`, chunks past the first few megabytes wait in a file."""
        frame: list[RunEvent] = []
        held: list[Chunk] = []
        rest: Spool[bytes] = Spool()
        size = 0
        for event in events:
            if not isinstance(event, Chunk):
                frame.append(event)
            elif size < HELD_CHARS or not spool:
                held.append(event)
                size += len(event.content) + 500
            else:
                value = encode(event)
                rest.append(value, len(value))

        def chunks() -> Iterator[Chunk]:
            yield from held
            yield from _chunks_in(rest)

        return cls._framed(frame, chunks)

    @classmethod
    def decode(cls, frame: Iterable[bytes], body: Spool[bytes]) -> "Run":
        """Read a run off a topic: `body` has its chunk events and `frame` the others."""
        events = [event for value in frame if (event := decode(value))]
        if body.size < HELD_CHARS:
            return cls._framed(events, list(_chunks_in(body)).__iter__)
        return cls._framed(events, lambda: _chunks_in(body))

    @classmethod
    def _framed(cls, frame: Iterable[object], chunks: Callable[[], Iterator[Chunk]]) -> "Run":
        match list(frame):
            case [DocumentStarted() as started, *pages, DocumentCompleted() as completed]:
                outline = [page for page in pages if isinstance(page, DocumentOutline)]
                return cls(started, outline, chunks, completed)
            case [DocumentStarted(), *_]:
                cause = "its run ends without `document.completed`"
            case _:
                cause = "its run does not begin with `document.started`"
        raise DocumentError(ErrorCode.INCOMPLETE_RUN, cause)


def _chunks_in(values: Iterable[bytes]) -> Iterator[Chunk]:
    for value in values:
        event = decode(value)
        if not isinstance(event, Chunk) or not isinstance(event.chunk.get("content"), str):
            raise DocumentError(ErrorCode.MALFORMED_EVENT, "a `chunk` event has no text in `chunk.content`")
        yield event
