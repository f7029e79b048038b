"""Turns a stage's run into the messages that it commits."""

from collections.abc import Iterable

from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.events import Chunk, DocumentCompleted, DocumentStarted, RunEvent
from chunkmill.model.limits import Limits
from chunkmill.model.messages import Envelope
from chunkmill.model.topics import RAW, VALIDATED
from chunkmill.stages.contract import Outcome


def hold_run(events: Iterable[RunEvent], topic: str, envelope: Envelope, limits: Limits) -> Outcome:
    """Nothing is sent until the whole run has succeeded, so a bad document never needs an abort."""
    outcome = Outcome("completed")
    for event in events:
        message = envelope.wrap(topic, event)
        if len(message.value or b"") > limits.event_bytes:
            raise _too_large(event, len(message.value or b""), limits)
        outcome.add(message)
        if isinstance(event, DocumentCompleted):
            outcome.chunks = event.chunk_count
            if topic == VALIDATED:
                outcome.warning_counts, outcome.repair_counts = event.warning_counts, event.repair_counts
        elif topic == RAW and isinstance(event, DocumentStarted):
            outcome.source_bytes = event.source_bytes
    return outcome


def _too_large(event: RunEvent, size: int, limits: Limits) -> DocumentError:
    what = f"its `{event.type}` event"
    if isinstance(event, Chunk):
        what = f"the chunk on lines {event.span.start_line} to {event.span.end_line}"
    return DocumentError(
        ErrorCode.EVENT_TOO_LARGE,
        f"{what} takes {size:,} bytes and an event may take {limits.event_bytes:,} (limits.event_bytes); "
        "use a profile that cuts it smaller",
    )
