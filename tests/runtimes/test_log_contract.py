"""What every runtime's log must do. Each test runs embedded and on Kafka."""

import asyncio
import time
from contextlib import aclosing

import pytest

from chunkmill.model.errors import Fenced, MissingLog, SettingsError
from chunkmill.model.messages import Envelope, one_by_one
from chunkmill.model.topics import ARRIVED, CURRENT, DEAD_LETTERS, ENRICHED, RAW
from chunkmill.runtimes import open_runtime
from chunkmill.stages import stage_group
from tests.support.pipeline import in_background, key_on, message, records_in
from tests.support.services import until


def values(records):
    return [record.value for record in records]


async def take(subscription):
    return [record async for batch in subscription.batches() for record in batch]


async def test_a_document_keeps_its_order_headers_and_partition(log):
    sent = [message(RAW, "süd/a b.md", b"%d" % n) for n in range(5)]
    await log.append(sent)
    found = await records_in(log, RAW)
    assert [(r.topic, r.key, r.value, r.headers) for r in found] == [tuple(m) for m in sent]
    assert len({record.partition for record in found}) == 1
    assert abs(found[0].timestamp - time.time()) < 300


async def test_a_tombstone_goes_to_its_documents_partition(log):
    await log.append([message(CURRENT, key_on(2), None)._replace(key=key_on(1))])
    (record,) = await records_in(log, CURRENT)
    assert (record.partition, record.key, record.value) == (2, key_on(1), None)
    assert record.event().document_id == key_on(2)


async def test_reading_starts_where_it_is_asked_to(log):
    await log.append([message(RAW, key_on(p), b"%d%d" % (p, n)) for p in (0, 1) for n in range(3)])
    second = [record for record in await records_in(log, RAW) if record.partition == 1][1]
    assert values([r async for batch in log.read(RAW, {1: second.offset}) for r in batch]) == [b"11", b"12"]


async def test_a_follower_hears_from_another_connection(settings, log):
    async with aclosing(log.read(RAW, follow=True)) as batches, open_runtime(settings) as other:
        waiting = asyncio.create_task(anext(batches))
        await other.append([message(RAW, "a", b"late")])
        assert values(await waiting) == [b"late"]


async def test_output_and_position_commit_together(log):
    await log.append([message(RAW, key_on(1), b"in")] * 7)
    async with log.writer("enrich", 1) as writer:
        assert writer.position == 0
        await writer.commit([message(ENRICHED, "a", b"out"), message(DEAD_LETTERS, "b", b"dead")], 7)
    assert [(r.partition, r.value) for r in await until(lambda: records_in(log, ENRICHED))] == [(1, b"out")]
    assert values(await until(lambda: records_in(log, DEAD_LETTERS))) == [b"dead"]
    async with log.writer("enrich", 1) as writer:
        assert writer.position == 7


async def test_series_are_read_as_single_records_from_any_offset(log):
    sent = []
    for name in ("süd.md", "b.md"):
        envelope = Envelope("enrich", name)
        sent += envelope.series(
            ENRICHED, [(f"{name}{n}", f"t{n % 2}", b"\n%d" % n * n * 99) for n in range(60)]
        )
        sent += [
            envelope.raw(ENRICHED, name, "end", b""),
            message(ENRICHED, "bare", b"")._replace(headers={}),
        ]
    async with log.writer("enrich", 1) as writer:
        await writer.commit(sent, 1)
    found = await until(lambda: records_in(log, ENRICHED))
    assert [(r.topic, r.key, r.value, r.headers) for r in found] == [tuple(m) for m in one_by_one(sent)]
    assert [r async for batch in log.read(ENRICHED, {1: found[7].offset}) for r in batch] == found[7:]


async def test_a_commit_that_breaks_off_leaves_nothing(log):
    def broken():
        yield from (message(ENRICHED, "a", b"x" * 50_000) for _ in range(100))
        raise OSError("the spool is gone")

    with pytest.raises(OSError, match="spool"):
        async with log.writer("enrich", 0) as writer:
            await writer.commit(broken(), 5)
    async with log.writer("enrich", 0) as writer:
        assert writer.position == 0
        await writer.commit([message(ENRICHED, "a", b"whole")], 5)
    assert values(await until(lambda: records_in(log, ENRICHED))) == [b"whole"]


async def test_a_new_owner_fences_the_old_one(settings, log):
    await log.append([message(RAW, key_on(0), b"in")] * 2)
    async with log.writer("enrich", 0) as old, open_runtime(settings) as other:
        await old.commit([message(ENRICHED, "a", b"first")], 1)
        async with other.writer("enrich", 0) as new:
            assert new.position == 1
            with pytest.raises(Fenced):
                await old.commit([message(ENRICHED, "a", b"zombie")], 2)
            await new.commit([message(ENRICHED, "a", b"second")], 2)

    async def both():
        return len(found := await records_in(log, ENRICHED)) > 1 and found

    assert values(await until(both)) == [b"first", b"second"]


async def test_an_event_of_the_largest_size_passes(settings, log):
    value = bytes(range(256)) * (settings.limits.event_bytes // 256)
    async with log.writer("chunk", 0) as writer:
        await writer.commit([message(RAW, "a", value)], 1)
    assert values(await until(lambda: records_in(log, RAW))) == [value]


async def test_a_backlog_counts_what_is_unread_and_ends_at_zero(log):
    async with log.writer("chunk", 2) as writer:
        await writer.commit([message(RAW, "a", b"%d" % n) for n in range(3)], 1)
    records = await until(lambda: records_in(log, RAW))
    behind = {backlog.partition: backlog for backlog in await log.backlog(stage_group("enrich"), RAW)}
    assert (behind[0].events, behind[0].oldest) == (0, None)
    assert behind[2].events == 3
    assert behind[2].oldest == records[0].timestamp
    async with log.writer("enrich", 2) as writer:
        await writer.commit([], records[-1].offset + 1)

    async def caught_up():
        return all((b.events, b.oldest) == (0, None) for b in await log.backlog(stage_group("enrich"), RAW))

    await until(caught_up)


async def test_a_group_resumes_and_other_groups_do_not_notice(log):
    await log.append([message(RAW, "a", b"%d" % n) for n in range(3)])
    async with log.subscription(RAW, "one", follow=False) as subscription:
        async with aclosing(subscription.batches()) as batches:
            first = (await anext(batches))[0]
            await subscription.commit({first.partition: first.offset + 1})
    async with log.subscription(RAW, "one", follow=False) as subscription:
        assert values(await take(subscription)) == [b"1", b"2"]
    for group in ("two", None):
        async with log.subscription(RAW, group, follow=False) as subscription:
            assert values(await take(subscription)) == [b"0", b"1", b"2"]
    assert (await log.positions("one", RAW))[first.partition] == first.offset + 1
    assert [(g.topics, g.members) for g in await log.groups() if g.name == "one"] == [((RAW,), 0)]


async def test_a_rewind_needs_the_group_to_be_stopped(log):
    await log.append([message(RAW, key_on(0), b"again")])
    async with log.subscription(RAW, "g", follow=True) as subscription:
        async with aclosing(subscription.batches()) as batches:
            (record,) = await anext(batches)
            await subscription.commit({0: record.offset + 1})
            with pytest.raises(SettingsError, match="stop"):
                await log.rewind("g", RAW, {0: 0})
    await log.rewind("g", RAW, {0: 0})
    async with log.subscription(RAW, "g", follow=False) as subscription:
        assert values(await take(subscription)) == [b"again"]


async def test_offsets_can_be_found_by_time(log):
    await log.append([message(RAW, key_on(0), b"x")])
    (record,) = await records_in(log, RAW)
    ends = {partition: extent.end for partition, extent in (await log.extents(RAW)).items()}
    assert ends[0] > record.offset
    assert await log.offsets_at(RAW, record.timestamp - 1) == {0: record.offset, 1: 0, 2: 0}
    assert await log.offsets_at(RAW, record.timestamp + 1) == ends


async def test_one_watcher_is_active_and_the_next_takes_over(settings, log):
    async def stand_by():
        async with open_runtime(settings) as other, other.announcer() as announcer:
            await announcer.append([message(ARRIVED, "a", b"second")])
            await asyncio.Event().wait()

    async def both():
        return len(found := await records_in(log, ARRIVED)) > 1 and found

    leading = log.announcer()
    announcer = await leading.__aenter__()
    async with in_background(stand_by()):
        for _ in range(20):
            assert await records_in(log, ARRIVED) == []
        await announcer.append([message(ARRIVED, "a", b"first")])
        assert [group.topics for group in await log.groups() if group.name == "stage.watch"] == [()]
        await leading.__aexit__(None, None, None)
        assert values(await until(both)) == [b"first", b"second"]


async def test_a_log_refuses_another_bucket_or_partition_count(settings, log):
    assert (log.bucket, log.partitions) == (settings.bucket, 3)
    with pytest.raises(SettingsError, match="/elsewhere"):
        await open_runtime(settings, create=True, bucket="/elsewhere").__aenter__()
    with pytest.raises(SettingsError, match="partitions"):
        await open_runtime(settings.model_copy(update={"partitions": 5}), create=True).__aenter__()
    async with open_runtime(settings.model_copy(update={"partitions": None})) as again:
        assert (again.bucket, again.partitions) == (settings.bucket, 3)


async def test_a_log_that_was_never_created_is_an_error(settings):
    with pytest.raises(MissingLog):
        await open_runtime(settings).__aenter__()
