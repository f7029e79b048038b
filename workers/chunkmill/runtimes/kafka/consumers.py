"""Consumers of committed records, and reading a topic outside any group."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition

from chunkmill.model.log import Backlog
from chunkmill.model.messages import Record
from chunkmill.runtimes.kafka.aiokafka_hooks import discard_consumer
from chunkmill.runtimes.kafka.cluster import LATEST, Cluster
from chunkmill.runtimes.kafka.connection import Connection
from chunkmill.runtimes.kafka.faults import attempt

FETCH_BYTES = 256 * 1024
"""For each partition, compressed. A larger record still comes, alone."""
FETCH_RECORDS = 400
"""Bounds what a fetch can unpack to."""
FETCH_WAIT_MS = 250
"""A broker answers as soon as records arrive, but a partition that was left out waits for the next fetch."""
MARKER_WAIT_MS = 20
"""A fetch that brings only commit markers moves the position without waking its reader."""
HEARTBEAT_MS = 500
METADATA_MS = 10_000
"""A broker that has just restarted may not list a topic yet, and aiokafka keeps that for 5 minutes."""
FOR_EVER_MS = 2**31 - 1


def new_consumer(
    connection: Connection, group: str | None = None, *, wait_ms: int = FETCH_WAIT_MS, **options: Any
) -> AIOKafkaConsumer:
    return AIOKafkaConsumer(
        **connection.options(),
        **options,
        group_id=group and connection.prefix + group,
        isolation_level="read_committed",
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        max_partition_fetch_bytes=FETCH_BYTES,
        max_poll_records=FETCH_RECORDS,
        fetch_max_wait_ms=wait_ms,
        session_timeout_ms=int(connection.tuning.session_seconds * 1000),
        heartbeat_interval_ms=HEARTBEAT_MS,
        metadata_max_age_ms=METADATA_MS,
        # Slow work is no reason to leave a group.
        max_poll_interval_ms=FOR_EVER_MS,
    )


@asynccontextmanager
async def started(consumer: AIOKafkaConsumer, seconds: float | None) -> AsyncIterator[AIOKafkaConsumer]:
    try:
        async with attempt("start reading", seconds):
            await consumer.start()
        yield consumer
    finally:
        await discard_consumer(consumer)


def records_of(topic: str, fetched: Iterable[Any]) -> list[Record]:
    """Another producer may write any bytes, and the stage must get to make a dead letter of them."""
    records = []
    opening, shared = (), dict[str, str]()
    for record in fetched:
        # The records of a run differ only in their last two headers, so the others are decoded once.
        if record.headers[:-2] != opening:
            opening = record.headers[:-2]
            shared = _decoded(opening)
        key, headers = (record.key or b"").decode("utf-8", "replace"), shared | _decoded(record.headers[-2:])
        seconds = record.timestamp / 1000
        records.append(Record(topic, record.partition, record.offset, seconds, key, record.value, headers))
    return records


def _decoded(headers: Iterable[tuple[str, bytes | None]]) -> dict[str, str]:
    return {name: (value or b"").decode("utf-8", "replace") for name, value in headers}


async def read(
    cluster: Cluster, topic: str, start: Mapping[int, int], *, follow: bool
) -> AsyncGenerator[list[Record], None]:
    if not follow:
        ends = await cluster.ends(topic, start)
        if unread := {partition: offset for partition, offset in start.items() if offset < ends[partition]}:
            async with _placed(cluster, topic, unread, MARKER_WAIT_MS) as reader:
                # One partition after another, so that a run is never interrupted by another's.
                for partition in unread:
                    while batch := await reader.next_before(partition, ends[partition]):
                        yield batch
        return
    async with _placed(cluster, topic, start, FETCH_WAIT_MS) as reader:
        while True:
            for batch in await reader.next_of_any():
                yield batch


async def _first_batches(cluster: Cluster, topic: str, spans: Mapping[int, range]) -> dict[int, list[Record]]:
    """The first committed records in each span of offsets. None are left if a list is empty."""
    start = {partition: span.start for partition, span in spans.items()}
    async with _placed(cluster, topic, start, MARKER_WAIT_MS) as reader:
        return {
            partition: await reader.next_before(partition, span.stop) for partition, span in spans.items()
        }


class _Reader:
    def __init__(self, connection: Connection, consumer: AIOKafkaConsumer, topic: str) -> None:
        self._consumer, self._topic = consumer, topic
        self._name = connection.prefix + topic
        self._patience = connection.patience

    async def next_before(self, partition: int, end: int) -> list[Record]:
        place = TopicPartition(self._name, partition)
        async with attempt(f"read {self._name}", self._patience):
            while await self._consumer.position(place) < end:
                if fetched := await self._consumer.getmany(place, timeout_ms=MARKER_WAIT_MS):
                    return records_of(self._topic, (one for one in fetched[place] if one.offset < end))
        return []

    async def next_of_any(self) -> list[list[Record]]:
        async with attempt(f"read {self._name}", None):
            fetched = await self._consumer.getmany(timeout_ms=FOR_EVER_MS)
        return [records_of(self._topic, records) for records in fetched.values()]


@asynccontextmanager
async def _placed(
    cluster: Cluster, topic: str, start: Mapping[int, int], wait_ms: int
) -> AsyncIterator[_Reader]:
    connection = cluster.connection
    async with started(new_consumer(connection, wait_ms=wait_ms), connection.patience) as consumer:
        places = {TopicPartition(connection.prefix + topic, part): offset for part, offset in start.items()}
        consumer.assign(list(places))
        for place, offset in places.items():
            consumer.seek(place, offset)
        yield _Reader(connection, consumer, topic)


class BacklogMeter:
    """What a group has yet to read. Offsets alone cannot say: markers and aborted records have them too."""

    def __init__(self, cluster: Cluster, partitions: int) -> None:
        self._cluster = cluster
        self._partitions = range(partitions)
        self._known: dict[tuple[str, str, int], tuple[range, Backlog]] = {}

    async def of(self, group: str, topic: str) -> list[Backlog]:
        cluster = self._cluster
        positions = await cluster.positions(group, topic, self._partitions)
        stable = await cluster.ends(topic, self._partitions)
        appended = await cluster.offsets(topic, self._partitions, LATEST, committed=False)
        # A position past the end is void: nothing here is known to have been read.
        sound = {part: stored.offset for part, stored in positions.items() if stored.offset <= appended[part]}
        spans = {part: range(sound.get(part, 0), end) for part, end in stable.items()}
        known = {
            part: self._known.get((group, topic, part), (range(0), Backlog(part, 0, None))) for part in spans
        }
        changed = {part: span for part, span in spans.items() if span != known[part][0]}
        unread = {part: span for part, span in changed.items() if span}
        batches = await _first_batches(cluster, topic, unread) if unread else {}
        for part, span in changed.items():
            known[part] = self._known[group, topic, part] = span, _measure(part, span, batches.get(part, ()))
        # What an open transaction holds may yet be committed, so it is not nothing.
        return [
            Backlog(part, backlog.events + max(0, appended[part] - stable[part]), backlog.oldest)
            for part, (_, backlog) in known.items()
        ]


def _measure(partition: int, span: range, first: Sequence[Record]) -> Backlog:
    """Exact as far as one fetch reaches. Beyond that, each offset but the closing marker counts."""
    if not first:
        return Backlog(partition, 0, None)
    beyond = span.stop - first[-1].offset - 1
    return Backlog(partition, len(first) + max(0, beyond - 1), first[0].timestamp)
