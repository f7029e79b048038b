"""What a stage writes when it gives up on a document."""

from typing import Any

from chunkmill.model import topics
from chunkmill.model.errors import DocumentError
from chunkmill.model.events import DeadLetter, DocumentFailed, Notice
from chunkmill.model.messages import Envelope, Record
from chunkmill.stages.contract import Outcome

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
