"""What a runtime needs to know of a stage."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from chunkmill.model.messages import Output, Record, Series
from chunkmill.spool import Spool

Result = Literal["completed", "unchanged", "removed", "skipped", "failed", "passed"]
"""`passed` is an event that was handed on or ignored without work, such as an earlier stage's failure."""


@dataclass(slots=True)
class Delivery:
    """What a stage handles in one go: a run, or an event that stands alone. A run may be cut short."""

    first: Record
    event_type: str
    """The type of the first event; empty if it has none that can be read."""
    frame: list[bytes]
    """The values other than chunks, in order."""
    body: Spool[bytes]
    """The values of the chunk events."""
    next_offset: int
    base: int = 0
    """Added to the offset of an arrival, it gives the sequence."""

    @property
    def document_id(self) -> str:
        return self.first.key

    @property
    def opens_run(self) -> bool:
        """Only a broken run is its document's failure. A stray event says nothing about the document."""
        return self.event_type == "document.started"


@dataclass(slots=True)
class Outcome:
    """The messages to commit for one delivery, and the figures to count once they are committed."""

    result: Result
    messages: Spool[Output] = field(default_factory=Spool)
    chunks: int = 0
    source_bytes: int = 0
    error_code: str | None = None
    error_message: str | None = None
    warning_counts: Mapping[str, int] = field(default_factory=dict)
    repair_counts: Mapping[str, int] = field(default_factory=dict)

    def add(self, output: Output) -> None:
        size = sum(map(len, output.values)) if isinstance(output, Series) else len(output.value or b"")
        self.messages.append(output, size + 500)


Handler = Callable[[Delivery], Awaitable[Outcome]]
"""A bad document is an outcome like any other. Raise `OutdatedWorker` to pause, `PassingFault` to retry."""


class Stage(Protocol):
    name: str

    async def claim(self, partition: int, flush: Callable[[], Awaitable[None]]) -> Handler:
        """Called once the partition is fenced, and again after every fault: restore any state here.

        Outcomes are committed in batches. `flush` commits those so far, for a handler that must read
        back what it wrote. A stage that keeps no state is given several different documents at once.
        """
