"""What a stage commits for a document: its whole run, or a dead letter."""

from collections.abc import Iterable, Iterator
from typing import Any

from chunkmill.model import topics
from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.events import (
    Chunk,
    DeadLetter,
    DocumentCompleted,
    DocumentFailed,
    DocumentStarted,
    Notice,
    RunEvent,
)
from chunkmill.model.limits import Limits
from chunkmill.model.messages import Envelope, Record, value_on
from chunkmill.model.topics import RAW, VALIDATED
from chunkmill.stages.contract import Outcome


def hold_run(events: Iterable[RunEvent], topic: str, envelope: Envelope, limits: Limits) -> Outcome:
    """Nothing is sent until the whole run has succeeded, so a bad document never needs an abort."""
    outcome = Outcome("completed")

    def parts() -> Iterator[tuple[str, str, bytes]]:
        for event in events:
            value = value_on(topic, event)
            if len(value) > limits.event_bytes:
                raise _too_large(event, len(value), limits)
            yield envelope.document_id, event.type, value
            if type(event) is DocumentCompleted:
                outcome.chunks = event.chunk_count
                if topic == VALIDATED:
                    outcome.warning_counts, outcome.repair_counts = event.warning_counts, event.repair_counts
            elif topic == RAW and type(event) is DocumentStarted:
                outcome.source_bytes = event.source_bytes

    for series in envelope.series(topic, parts()):
        outcome.add(series)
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


EXCERPT_BYTES = 500
MESSAGE_CHARS = 2000
ID_CHARS = 4096


def failure(
    stage: str,
    cause: Record,
    error: DocumentError,
    *,
    onward: str | None,
    headers: dict[str, str] | None = None,
    attributes: dict[str, Any] | None = None,
) -> Outcome:
    """A dead letter, and with it `document.failed` on the `onward` topic if the event names a document."""
    document_id = cause.key[:ID_CHARS]
    # A cause may quote the document, and JSON cannot carry half of a surrogate pair.
    message = str(error.about(document_id))[:MESSAGE_CHARS].encode(errors="backslashreplace").decode()
    notice = Notice(code=error.code.value, message=message)
    envelope = Envelope(stage, document_id, headers or cause.headers)
    outcome = Outcome("failed", error_code=notice.code, error_message=notice.message)
    letter = DeadLetter(
        document_id=document_id,
        stage=stage,
        code=notice.code,
        message=notice.message,
        topic=cause.topic,
        partition=cause.partition,
        offset=cause.offset,
        excerpt=(cause.value or b"")[:EXCERPT_BYTES].decode(errors="replace"),
    )
    outcome.add(envelope.wrap(topics.DEAD_LETTERS, letter))
    if onward and document_id:
        failed = DocumentFailed(document_id=document_id, stage=stage, error=notice, attributes=attributes)
        outcome.add(envelope.wrap(onward, failed))
    return outcome
