"""Everything that relies on the insides of aiokafka 0.14. Check each hook when that version changes.

Importing this module patches the fetcher, so that it can read a compacted topic past an emptied transaction
marker, lowers zstd's level, and names the error of a broker that refuses a codec. `PositionsRequest` asks
for a group's offsets in a way that waits for open transactions. `TopicIdsRequest` asks for the ids that tell
a topic from an earlier one of the same name.
A few functions show what the clients keep private: a rebalance, a lost coordinator, and why a producer
failed. The rest close a client in bounded time, where its own `stop` would wait for a lost broker.
"""

import asyncio
import sys
from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, errors
from aiokafka.codec import zstd_encode
from aiokafka.consumer.fetcher import PartitionRecords
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import (
    Boolean,
    CompactArray,
    CompactString,
    Int16,
    Int32,
    Int64,
    Schema,
    TaggedFields,
)
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord
from aiokafka.record.default_records import DefaultRecordBatchBuilder

LEAVE_SECONDS = 2.0
UNSTABLE_OFFSET_COMMIT = 88

_TEXT = CompactString("utf-8")
_TAGS = ("tags", TaggedFields)


def _contains_abort_marker(_: object, batch: Any) -> bool:
    marker = next(batch, None)
    return marker is not None and bool(ControlRecord.parse(marker.key) == ABORT_MARKER)


# Compaction leaves empty control batches behind. aiokafka raises on one, and can never read past it.
PartitionRecords._contains_abort_marker = _contains_abort_marker

# aiokafka has no option for the level. On chunks, level 1 takes a third less time for 3% more bytes.
vars(sys.modules[DefaultRecordBatchBuilder.__module__])["zstd_encode"] = partial(zstd_encode, level=1)


class UnsupportedCompressionError(errors.BrokerResponseError):  # type: ignore[misc]
    errno, message = 76, "UNSUPPORTED_COMPRESSION_TYPE"


errors.kafka_errors[UnsupportedCompressionError.errno] = UnsupportedCompressionError


class _OffsetFetchResponse(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 9, 7
    _POSITION = (("partition", Int32), ("offset", Int64), ("epoch", Int32), ("note", _TEXT), ("error", Int16))
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("topics", CompactArray(("topic", _TEXT), ("partitions", CompactArray(*_POSITION, _TAGS)), _TAGS)),
        ("error_code", Int16),
        _TAGS,
    )


class _OffsetFetchRequest(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, FLEXIBLE_VERSION = 9, 7, True
    RESPONSE_TYPE = _OffsetFetchResponse
    SCHEMA = Schema(
        ("group", _TEXT),
        ("topics", CompactArray(("topic", _TEXT), ("partitions", CompactArray(Int32)), _TAGS)),
        ("require_stable", Boolean),
        _TAGS,
    )


class PositionsRequest(Request[_OffsetFetchRequest]):  # type: ignore[misc]
    """OffsetFetch 7. Only from this version on can a broker say that a position is about to change."""

    API_KEY = 9

    def __init__(self, group: str, topic: str | None, partitions: Iterable[int], stable: bool) -> None:
        self._fields: tuple[object, ...] = (
            group,
            [(topic, list(partitions), {})] if topic else None,
            stable,
            {},
        )

    def build(self, request_struct_class: Any) -> Any:
        return request_struct_class(*self._fields)


# aiokafka has no type for a UUID.
_UUID = Schema(("high", Int64), ("low", Int64))
_NODES = CompactArray(Int32)


class _MetadataResponse(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    _PARTITION = (("error", Int16), ("partition", Int32), ("leader", Int32), ("epoch", Int32))
    _COPIES = (("replicas", _NODES), ("in_sync", _NODES), ("offline", _NODES))
    _TOPIC = (("error", Int16), ("topic", _TEXT), ("id", _UUID), ("internal", Boolean))
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("brokers", CompactArray(("node", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), _TAGS)),
        ("cluster_id", _TEXT),
        ("controller_id", Int32),
        (
            "topics",
            CompactArray(
                *_TOPIC, ("partitions", CompactArray(*_PARTITION, *_COPIES, _TAGS)), ("allowed", Int32), _TAGS
            ),
        ),
        ("allowed", Int32),
        _TAGS,
    )


class _MetadataRequest(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, FLEXIBLE_VERSION = 3, 10, True
    RESPONSE_TYPE = _MetadataResponse
    SCHEMA = Schema(
        ("topics", CompactArray(("id", _UUID), ("topic", _TEXT), _TAGS)),
        ("allow_auto_topic_creation", Boolean),
        ("include_cluster_authorized_operations", Boolean),
        ("include_topic_authorized_operations", Boolean),
        _TAGS,
    )


class TopicIdsRequest(Request[_MetadataRequest]):  # type: ignore[misc]
    """Metadata 10, which came with Kafka 2.8."""

    API_KEY = 3

    def __init__(self, topics: Iterable[str]) -> None:
        self._topics = list(topics)

    def build(self, request_struct_class: Any) -> Any:
        return request_struct_class([((0, 0), name, {}) for name in self._topics], False, False, False, {})


def assignment_of(consumer: AIOKafkaConsumer) -> object:
    """Changes at each rebalance, which forgets every seek, even if the partitions stay the same."""
    subscription = consumer._subscription.subscription
    return subscription and subscription.assignment


def is_rebalancing(consumer: AIOKafkaConsumer) -> bool:
    """From the first word of a rebalance until the next assignment."""
    must_rejoin = consumer._coordinator._rejoin_needed_fut.done()
    return bool(must_rejoin or consumer._subscription.reassignment_in_progress)


async def send_heartbeat(consumer: AIOKafkaConsumer) -> bool:
    """Whether the coordinator still counts this member."""
    return knows_coordinator(consumer) and bool(await consumer._coordinator._do_heartbeat())


def knows_coordinator(consumer: AIOKafkaConsumer) -> bool:
    return consumer._coordinator.coordinator_id is not None


async def send_batch(producer: AIOKafkaProducer, batch: object, topic: str, partition: int) -> Any:
    """The future of its receipt, which may be left unread if a later batch fails first."""
    try:
        receipt = await producer.send_batch(batch, topic, partition=partition)
    except errors.IllegalOperation as error:
        raise error from _failure_of(producer)
    # If the caller could cancel the receipt, nobody would read an error that the batch meets afterwards.
    shielded = asyncio.shield(receipt)
    for future in (receipt, shielded):
        future.add_done_callback(_acknowledge)
    return shielded


def _failure_of(producer: AIOKafkaProducer) -> BaseException | None:
    """aiokafka would only say that there is no transaction, and not that it was fenced."""
    sender: asyncio.Task[None] = producer._sender.sender_task
    return sender.exception() if sender.done() and not sender.cancelled() else None


async def abort(producer: AIOKafkaProducer) -> None:
    # Nobody waits any more for a position that is under way, so asyncio would log its error.
    for _, _, sent in producer._txn_manager._pending_txn_offsets:
        sent.add_done_callback(_acknowledge)
    await producer.abort_transaction()


async def discard_producer(producer: AIOKafkaProducer) -> None:
    """`stop` alone would first send what is queued, and wait for ever if no broker takes it."""
    producer._closed = True
    accumulator, transactions = producer._message_accumulator, producer._txn_manager
    await _end(producer._sender.sender_task)
    # The sender keeps no list of its requests, and they would go on retrying without it.
    for task in [task for task in asyncio.all_tasks() if _is_method_of(task, producer._sender)]:
        await _end(task)
    # The caller has been told of the failure once. asyncio would log each other future that holds it.
    for batch in chain(accumulator._pending_batches, *accumulator._batches.values()):
        _acknowledge(batch.future)
        _acknowledge(batch._drain_waiter)
    _acknowledge(transactions._transaction_waiter)
    await close_client(producer.client)


async def discard_consumer(consumer: AIOKafkaConsumer) -> None:
    """Leave the group if a broker answers soon, and close in any case."""
    stopping = asyncio.ensure_future(consumer.stop())
    try:
        await asyncio.wait([stopping], timeout=LEAVE_SECONDS)
    finally:
        await _end(stopping)
        for name in ("_coordination_task", "_heartbeat_task", "_commit_refresh_task"):
            await _end(getattr(consumer._coordinator, name, None))
        if fetcher := consumer._fetcher:
            for task in (fetcher._fetch_task, *fetcher._pending_tasks):
                await _end(task)
        await close_client(consumer._client)


async def close_client(client: Any) -> None:
    # In a task of its own: TLS waits for the broker's farewell, and after a close that was cut short
    # the next one raises CancelledError.
    closing = asyncio.ensure_future(client.close())
    await asyncio.wait([closing], timeout=LEAVE_SECONDS)
    await _end(closing)
    # Whatever still waits for metadata would otherwise wait for ever.
    if client._md_update_fut:
        client._md_update_fut.cancel()


async def _end(task: asyncio.Future[Any] | None) -> None:
    """aiokafka's tasks swallow a cancellation and go on to wait for their requests."""
    while task and not task.done():
        task.cancel()
        await asyncio.wait([task], timeout=0.02)
    _acknowledge(task)


def _acknowledge(future: asyncio.Future[Any] | None) -> None:
    if future and future.done() and not future.cancelled():
        future.exception()


def _is_method_of(task: asyncio.Task[Any], owner: object) -> bool:
    frame = getattr(task.get_coro(), "cr_frame", None)
    if frame is None or frame.f_globals.get("__name__") != type(owner).__module__:
        return False
    return frame.f_locals.get("self") is owner
