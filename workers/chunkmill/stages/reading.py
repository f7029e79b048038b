"""Reads a whole topic for the state that it holds."""

from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing

from chunkmill.model.errors import DocumentError
from chunkmill.model.events import Event
from chunkmill.model.log import Log
from chunkmill.model.messages import Record


async def events_on(
    log: Log, topic: str, start: Mapping[int, int] | None = None
) -> AsyncIterator[tuple[Record, Event]]:
    """Up to the present end. Another producer's malformed record holds no state, so it is passed over."""
    async with aclosing(log.read(topic, start)) as batches:
        async for batch in batches:
            for record in batch:
                try:
                    event = record.event()
                except DocumentError:
                    continue
                if event:
                    yield record, event
