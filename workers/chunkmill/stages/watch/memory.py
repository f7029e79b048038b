"""What has been announced. The newest record of each document on documents.arrived is the only state."""

from collections.abc import Iterable, Mapping

from chunkmill.model.events import DocumentArrived, DocumentRemoved
from chunkmill.model.log import Announcer, Log
from chunkmill.model.messages import Envelope
from chunkmill.model.topics import ARRIVED
from chunkmill.stages.reading import events_on

Announcement = DocumentArrived | DocumentRemoved

APPEND_BATCH = 500


class Memory:
    def __init__(self, log: Log) -> None:
        self.fingerprints: dict[str, str] = {}
        """Of each document that was announced and not since removed."""
        self._log = log
        self._positions: dict[int, int] = {}

    async def catch_up(self) -> Mapping[str, str]:
        """Read what is new on the topic, whoever wrote it."""
        ends = {partition: extent.end for partition, extent in (await self._log.extents(ARRIVED)).items()}
        start = {
            part: self._positions.get(part, 0)
            for part, end in ends.items()
            if end > self._positions.get(part, 0)
        }
        if start:
            async for record, event in events_on(self._log, ARRIVED, start):
                if isinstance(event, Announcement) and event.document_id == record.key:
                    self.note(event)
        self._positions = ends
        return self.fingerprints

    def note(self, event: Announcement) -> None:
        if isinstance(event, DocumentRemoved):
            self.fingerprints.pop(event.document_id, None)
        elif event.fingerprint:
            self.fingerprints[event.document_id] = event.fingerprint


async def announce(target: Announcer, source: str, events: Iterable[Announcement]) -> None:
    batch = []
    for event in events:
        batch.append(Envelope(source, event.document_id).wrap(ARRIVED, event))
        if len(batch) == APPEND_BATCH:
            await target.append(batch)
            batch = []
    if batch:
        await target.append(batch)
