"""Producers, and the transaction that commits a stage's output together with its position."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.structs import OffsetAndMetadata

from chunkmill.model.errors import ChunkmillError
from chunkmill.model.messages import ID, SUBJECT, TYPE, Message, Output, Series, ids_of
from chunkmill.model.topics import partition_of
from chunkmill.runtimes.kafka.aiokafka_hooks import abort, discard_producer, send_batch
from chunkmill.runtimes.kafka.cluster import Cluster, Position
from chunkmill.runtimes.kafka.faults import attempt
from chunkmill.runtimes.kafka.resumption import PositionNote, resume
from chunkmill.stages import STAGE_SOURCES, stage_group

BATCH_BYTES = 512 * 1024
"""Before compression. Larger batches save requests, but a reader unpacks one for each partition."""
ABORT_SECONDS = 1.0

Placed = tuple[int, Output]
"""A message or a series, and its partition."""


def by_document(messages: Iterable[Message], partitions: int) -> Iterable[Placed]:
    for message in messages:
        yield partition_of(message.headers.get(SUBJECT, message.key), partitions), message


def _records_in(output: Output) -> Iterator[tuple[str, bytes | None, list[tuple[str, bytes]]]]:
    """In a series the two headers that differ come last, where `consumers.records_of` looks for them."""
    if not isinstance(output, Series):
        yield output.key, output.value, [(name, text.encode()) for name, text in output.headers.items()]
        return
    shared = [(name, text.encode()) for name, text in output.headers.items() if name != ID]
    ids = ids_of(output.headers, output.first_number)
    for key, value, kind in zip(output.keys, output.values, output.types, strict=True):
        yield key, value, [*shared, (ID, next(ids).encode()), (TYPE, kind.encode())]


class Producer:
    """After any error it is of no further use: open another, which aborts whatever this one left open."""

    def __init__(self, cluster: Cluster, client: AIOKafkaProducer) -> None:
        self._cluster = cluster
        self._client = client
        self._prefix = cluster.connection.prefix
        self._in_transaction = False

    async def send(self, placed: Iterable[Placed]) -> dict[tuple[str, int], int]:
        """Returns where each partition now ends, once the brokers have every message."""
        filling: dict[tuple[str, int], Any] = {}
        ends: dict[tuple[str, int], int] = {}
        now = int(time.time() * 1000)
        for partition, output in placed:
            place = (output.topic, partition)
            for key, value, headers in _records_in(output):
                while True:
                    if (batch := filling.get(place)) is None:
                        batch = filling[place] = self._client.create_batch()
                    # An empty batch takes a record of any size.
                    if batch.append(timestamp=now, key=key.encode(), value=value, headers=headers):
                        break
                    ends |= await self._deliver({place: filling.pop(place)})
        return ends | await self._deliver(filling)

    async def _deliver(self, batches: dict[tuple[str, int], Any]) -> dict[tuple[str, int], int]:
        """Each result is checked, because aiokafka would commit a transaction that has lost a batch."""
        async with self._cluster.attempt("write"):
            sent = [
                await send_batch(self._client, batch, self._prefix + topic, partition)
                for (topic, partition), batch in batches.items()
            ]
            receipts = await asyncio.gather(*sent)
        return {
            place: receipt.offset + batch.record_count()
            for (place, batch), receipt in zip(batches.items(), receipts, strict=True)
        }

    async def commit(self, placed: Iterable[Placed], move: tuple[str, int, Position] | None = None) -> None:
        """All or nothing. `move` is a stage, its partition and its new position."""
        async with self._cluster.attempt("begin a transaction"):
            await self._client.begin_transaction()
        self._in_transaction = True
        ends = await self.send(placed)
        async with self._cluster.attempt("commit"):
            if move:
                stage, partition, position = move
                source = TopicPartition(self._prefix + STAGE_SOURCES[stage], partition)
                group = self._prefix + stage_group(stage)
                await self._client.send_offsets_to_transaction({source: OffsetAndMetadata(*position)}, group)
            self._in_transaction = False
            await self._client.commit_transaction()
        for (topic, partition), end in ends.items():
            self._cluster.wrote(topic, partition, end)

    async def close(self) -> None:
        try:
            # An open transaction holds up every reader of its partitions until the next owner comes.
            if self._in_transaction:
                with suppress(ChunkmillError):
                    async with attempt("abort", ABORT_SECONDS):
                        await abort(self._client)
        finally:
            await discard_producer(self._client)


@asynccontextmanager
async def open_producer(cluster: Cluster, owner: str | None = None) -> AsyncIterator[Producer]:
    """With an `owner` it is transactional, and starting it fences every earlier producer of that name."""
    connection = cluster.connection
    compression = connection.tuning.compression
    client = AIOKafkaProducer(
        **connection.options(),
        enable_idempotence=True,
        transactional_id=owner and connection.prefix + owner,
        transaction_timeout_ms=int(connection.tuning.transaction_seconds * 1000),
        compression_type=None if compression == "none" else compression,
        max_batch_size=min(BATCH_BYTES, connection.message_bytes // 2),
    )
    producer = Producer(cluster, client)
    try:
        async with cluster.attempt(f"start writing as {owner or 'a producer'}"):
            await client.start()
        yield producer
    finally:
        await producer.close()


class PartitionWriter:
    def __init__(
        self, producer: Producer, stage: str, partition: int, position: int, note: PositionNote
    ) -> None:
        self.position, self.base, self._note = position, note.base, note.model_dump_json()
        self._producer, self._stage, self._partition = producer, stage, partition

    async def commit(self, messages: Iterable[Output], position: int) -> None:
        placed = ((self._partition, message) for message in messages)
        await self._producer.commit(placed, (self._stage, self._partition, Position(position, self._note)))
        self.position = position


@asynccontextmanager
async def open_writer(cluster: Cluster, stage: str, partition: int) -> AsyncIterator[PartitionWriter]:
    group = stage_group(stage)
    async with open_producer(cluster, f"{group}.{partition}") as producer:
        stored = await cluster.positions(group, STAGE_SOURCES[stage], [partition], stable=True)
        position, note = await resume(cluster, stage, partition, stored.get(partition))
        writer = PartitionWriter(producer, stage, partition, position, note)
        if stored and stored[partition].offset != position:
            # At once, because a topic that grows past a void position makes it look sound.
            await writer.commit((), position)
        yield writer
