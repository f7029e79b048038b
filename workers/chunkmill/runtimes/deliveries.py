"""Gathers a partition's records into runs."""

from collections.abc import Iterable, Iterator

import orjson

from chunkmill.model.messages import TYPE, Record
from chunkmill.model.spool import Spool
from chunkmill.stages.contract import Delivery

_INSIDE_A_RUN = {"document.outline", "chunk", "document.completed"}
_ALONE = {"document.arrived", "document.removed", "document.failed"}


class Deliveries:
    """A run ends at its `document.completed`, or is cut short by the next document's first event."""

    def __init__(self) -> None:
        self._open: Delivery | None = None

    def feed(self, records: Iterable[Record]) -> Iterator[Delivery]:
        for record in records:
            kind = event_type(record)
            run = self._open
            if run and (record.key != run.document_id or kind in _ALONE or kind == "document.started"):
                yield run
                run = None
            run = run or Delivery(record, kind, [], Spool(), record.offset)
            value = record.value or b""
            if kind == "chunk":
                run.body.append(value, len(value))
            else:
                run.frame.append(value)
            run.next_offset = record.offset + 1
            is_run = run.opens_run or run.event_type in _INSIDE_A_RUN
            self._open = run if is_run and kind != "document.completed" else None
            if not self._open:
                yield run


def event_type(record: Record) -> str:
    """From the header, or from the value if another producer left the header out."""
    if TYPE in record.headers:
        return record.headers[TYPE]
    try:
        return str(orjson.loads(record.value or b"")["type"])
    except (orjson.JSONDecodeError, KeyError, TypeError):
        return ""
