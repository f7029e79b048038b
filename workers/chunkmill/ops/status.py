"""Where one document stands, and how many stand where."""

from collections import Counter
from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import dataclass

from chunkmill.model.events import DocumentStatus
from chunkmill.model.log import Log
from chunkmill.model.messages import Record
from chunkmill.model.topics import STAGE_SOURCES, STATUS, partition_of, stage_group
from chunkmill.ops.following import readable_event
from chunkmill.stages.publish.standings import statuses


@dataclass(frozen=True, slots=True)
class Totals:
    published: int
    failed: int
    removed: int
    chunks: int
    """Live ones, which include those of a failed document's last good version."""

    @classmethod
    def of(cls, standings: Iterable[tuple[str, int]]) -> "Totals":
        """From each document's state and chunk count."""
        states: Counter[str] = Counter()
        chunks = 0
        for state, count in standings:
            states[state] += 1
            chunks += count
        return cls(states["published"], states["failed"], states["removed"], chunks)


async def read_totals(log: Log) -> tuple[Totals, list[str]]:
    """Also the message of each document that stands failed."""
    standings: dict[str, tuple[str, int]] = {}
    failures: dict[str, str] = {}
    async for status in statuses(log):
        standings[status.document_id] = status.state, status.chunk_count
        failures.pop(status.document_id, None)
        if status.error:
            failures[status.document_id] = status.error.message
    return Totals.of(standings.values()), sorted(failures.values())


async def waiting_stage(log: Log, document_id: str) -> str | None:
    """The stage that has yet to handle the document's newest arrival, if any has."""
    partition = partition_of(document_id, log.partitions)
    for stage, topic in STAGE_SOURCES.items():
        position = (await log.positions(stage_group(stage), topic)).get(partition, 0)
        if await _last_record(log, topic, document_id, position):
            return stage
    return None


async def read_status(log: Log, document_id: str) -> DocumentStatus | None:
    record = await _last_record(log, STATUS, document_id, 0)
    status = record and readable_event(record)
    return status if isinstance(status, DocumentStatus) else None


async def _last_record(log: Log, topic: str, document_id: str, start: int) -> Record | None:
    found = None
    async with aclosing(log.read(topic, {partition_of(document_id, log.partitions): start})) as batches:
        async for batch in batches:
            found = next((record for record in reversed(batch) if record.key == document_id), found)
    return found
