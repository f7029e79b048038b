"""What only Kafka has: refused batches, markers, aborted records and compaction."""

import asyncio
import gc
import os
import subprocess
import sys
import time
from contextlib import aclosing

import pytest
from aiokafka.consumer.fetcher import PartitionRecords
from aiokafka.producer.sender import Sender
from confluent_kafka import Producer

from chunkmill.model.errors import Fenced, RebuildRequired, SettingsError
from chunkmill.model.topics import CURRENT, DEAD_LETTERS, ENRICHED, RAW
from chunkmill.runtimes import open_runtime
from chunkmill.runtimes.kafka import subscriptions
from chunkmill.runtimes.kafka.producers import BATCH_BYTES
from chunkmill.stages import stage_group
from chunkmill.stages.tasks import stop_tasks
from tests.support.index import changed
from tests.support.pipeline import key_on, message, records_in
from tests.support.services import until

pytestmark = pytest.mark.kafka


async def commit(log, topic, *values, key="a"):
    async with log.writer("chunk", 0) as writer:
        await writer.commit([message(topic, key, value) for value in values], writer.position + 1)


async def abort(log, topic):
    def broken():
        yield from (message(topic, "aborted", b"x" * 200_000) for _ in range(3))
        raise OSError

    with pytest.raises(OSError, match=r"^$"):
        async with log.writer("enrich", 0) as writer:
            await writer.commit(broken(), 1)


def transactional(settings, name="other"):
    producer = Producer({"bootstrap.servers": settings.broker, "transactional.id": settings.prefix + name})
    producer.init_transactions()
    return producer


def left_open(settings, topic):
    producer = transactional(settings)
    producer.begin_transaction()
    producer.produce(settings.prefix + topic, b"pending", b"key", partition=0)
    producer.flush()
    return producer


async def consume(log, topic, group):
    values = []
    async with log.subscription(topic, group, follow=False) as subscription:
        async with aclosing(subscription.batches()) as batches:
            async for batch in batches:
                values += [record.value for record in batch]
                await subscription.commit({batch[-1].partition: batch[-1].offset + 1})
    return values


async def test_a_batch_that_the_broker_refuses_stops_the_commit(kafka_settings, kafka_log, kafka_admin):
    kafka_admin.configure(kafka_settings.prefix + ENRICHED, {"max.message.bytes": "1000"})
    with pytest.raises(SettingsError, match=r"max\.message\.bytes"):
        async with kafka_log.writer("enrich", 0) as writer:
            await writer.commit(
                [message(DEAD_LETTERS, "a", b"fits"), message(ENRICHED, "b", os.urandom(5000))], 2
            )
    async with kafka_log.writer("enrich", 0) as writer:
        assert writer.position == 0
    assert await records_in(kafka_log, DEAD_LETTERS) == []


async def test_batches_fit_the_topics_of_a_small_event_limit(kafka_settings):
    settings = changed(kafka_settings, limits={"event_bytes": 20_000})
    values = [os.urandom(10_000) for _ in range(100)]
    async with open_runtime(settings, create=True, bucket=settings.bucket) as log:
        await commit(log, RAW, *values)
        assert [record.value for record in await records_in(log, RAW)] == values


async def test_a_writer_fenced_between_two_batches_says_so_once(kafka_settings, kafka_log, caplog):
    def fenced_midway():
        yield from (message(ENRICHED, "a", b"x" * BATCH_BYTES) for _ in range(2))
        transactional(kafka_settings, "stage.enrich.0")
        yield from (message(topic, "a", b"x") for topic in (DEAD_LETTERS, CURRENT, RAW))

    with pytest.raises(Fenced):
        async with kafka_log.writer("enrich", 0) as writer:
            await writer.commit(fenced_midway(), 1)
    del writer
    gc.collect()
    assert [record.message for record in caplog.records if record.name == "asyncio"] == []
    assert await records_in(kafka_log, ENRICHED) == []


async def test_a_fenced_writer_that_is_cancelled_with_a_batch_under_way_logs_nothing(
    kafka_settings, kafka_log, caplog, monkeypatch
):
    """As when a frozen worker wakes to find that its partition has gone to another."""
    under_way, answered = asyncio.Event(), asyncio.Event()

    async def slow_broker(*_):
        under_way.set()
        await answered.wait()

    async def work():
        async with kafka_log.writer("enrich", 0) as writer:
            await writer.commit([message(ENRICHED, "a", b"x")], 1)
            await writer.commit(fenced_midway(), 2)

    def fenced_midway():
        yield from (message(ENRICHED, "a", b"x" * BATCH_BYTES) for _ in range(2))
        transactional(kafka_settings, "stage.enrich.0")
        monkeypatch.setattr(Sender, "_send_produce_req", slow_broker)
        yield message(DEAD_LETTERS, "a", b"x")

    working = asyncio.create_task(work())
    await under_way.wait()
    await stop_tasks(working)
    answered.set()
    del working
    assert len(await records_in(kafka_log, ENRICHED)) == 1
    gc.collect()
    assert [record.message for record in caplog.records if record.name == "asyncio"] == []


async def test_a_commit_can_be_read_back_at_once(kafka_log):
    async with kafka_log.writer("chunk", 0) as writer:
        for count in range(1, 16):
            await writer.commit([message(RAW, "a", b"x")], count)
            assert len(await records_in(kafka_log, RAW)) == count


async def test_aborted_records_are_neither_read_nor_a_backlog(kafka_log):
    await abort(kafka_log, RAW)
    assert (await kafka_log.extents(RAW))[0].end > 2
    assert await records_in(kafka_log, RAW) == []
    assert [backlog.events for backlog in await kafka_log.backlog(stage_group("enrich"), RAW)] == [0, 0, 0]
    await commit(kafka_log, RAW, b"kept")
    assert [backlog.events for backlog in await kafka_log.backlog(stage_group("enrich"), RAW)] == [1, 0, 0]


async def test_an_open_transaction_is_a_backlog_but_does_not_hang_a_reader(kafka_settings, kafka_log):
    await commit(kafka_log, RAW, b"before")
    assert await consume(kafka_log, RAW, "g") == [b"before"]
    stalled = left_open(kafka_settings, RAW)
    assert [record.value for record in await records_in(kafka_log, RAW)] == [b"before"]
    assert (await kafka_log.backlog("g", RAW))[0].events == 1
    stalled.abort_transaction()


async def test_any_bytes_from_another_producer_can_be_read(kafka_settings, kafka_log):
    other = Producer({"bootstrap.servers": kafka_settings.broker})
    other.produce(kafka_settings.prefix + RAW, b"\xff", None, 0, headers={"empty": None, "binary": b"\xfe"})
    other.flush()
    (record,) = await records_in(kafka_log, RAW)
    assert (record.key, record.value, record.headers) == ("", b"\xff", {"empty": "", "binary": "\ufffd"})


async def test_reading_passes_the_empty_markers_that_compaction_leaves(
    kafka_settings, kafka_log, kafka_admin, monkeypatch
):
    eager = {"segment.ms": "1", "delete.retention.ms": "0", "min.cleanable.dirty.ratio": "0.0"}
    kafka_admin.configure(kafka_settings.prefix + CURRENT, eager)
    is_abort, marker_counts = PartitionRecords._contains_abort_marker, []

    def spy(records, batch):
        marker_counts.append(len(markers := list(batch)))
        return is_abort(records, iter(markers))

    monkeypatch.setattr(PartitionRecords, "_contains_abort_marker", spy)
    # As after a crash: the marker that a fence writes is kept, but emptied.
    left_open(kafka_settings, CURRENT)
    transactional(kafka_settings)
    await commit(kafka_log, CURRENT, b"old", b"live")

    async def compacted():
        await kafka_log.append([message(CURRENT, key_on(0), b"rolls the segment")])
        records = await records_in(kafka_log, CURRENT)
        return 0 in marker_counts and records

    assert [record.value for record in await until(compacted) if record.key != key_on(0)] == [b"live"]


async def test_a_group_must_rebuild_only_if_unread_records_have_expired(
    kafka_settings, kafka_log, kafka_admin
):
    async def expire_all():
        kafka_admin.expire(kafka_settings.prefix + RAW, 0, (await kafka_log.extents(RAW))[0].end)

    await commit(kafka_log, RAW, b"read")
    await abort(kafka_log, RAW)
    assert await consume(kafka_log, RAW, "g") == [b"read"]
    await expire_all()
    assert await consume(kafka_log, RAW, "g") == []
    await commit(kafka_log, RAW, b"missed")
    await expire_all()
    await commit(kafka_log, RAW, b"kept")
    with pytest.raises(RebuildRequired):
        await consume(kafka_log, RAW, "g")
    await kafka_log.rewind("g", RAW, {0: 0})
    assert await consume(kafka_log, RAW, "g") == [b"kept"]


async def test_a_group_must_rebuild_if_it_was_behind_for_longer_than_tombstones_last(kafka_log, monkeypatch):
    class MonthLater:
        monotonic = time.monotonic

        def time():
            return time.time() + 31 * 24 * 3600

    await commit(kafka_log, CURRENT, b"live")
    for group in ("returns", "stays away"):
        assert await consume(kafka_log, CURRENT, group) == [b"live"]
    monkeypatch.setattr(subscriptions, "time", MonthLater)
    assert await consume(kafka_log, CURRENT, "returns") == []
    await commit(kafka_log, CURRENT, None)
    assert await consume(kafka_log, CURRENT, "returns") == [None]
    with pytest.raises(RebuildRequired):
        await consume(kafka_log, CURRENT, "stays away")


async def test_the_topics_own_setting_says_how_long_tombstones_last(kafka_log, kafka_settings, kafka_admin):
    await commit(kafka_log, CURRENT, b"live")
    assert await consume(kafka_log, CURRENT, "g") == [b"live"]
    await commit(kafka_log, CURRENT, None)
    kafka_admin.configure(kafka_settings.prefix + CURRENT, {"delete.retention.ms": "1"})
    with pytest.raises(RebuildRequired):
        await consume(kafka_log, CURRENT, "g")


def test_a_subscriber_does_not_import_faust():
    code = "import sys, chunkmill.api, chunkmill.runtimes.kafka; sys.exit('faust' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
