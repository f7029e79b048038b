import asyncio
import random
import resource
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from chunkmill.model.errors import RebuildRequired, SettingsError
from chunkmill.model.messages import Envelope
from chunkmill.model.topics import CURRENT, DEAD_LETTERS, RAW, STATUS, VALIDATED
from chunkmill.runtimes import open_runtime
from chunkmill.runtimes.service import open_service
from tests.support.index import changed
from tests.support.pipeline import COMMAND, key_on, log_flags, message, records_in, values_on

DAY = 86400


@pytest.fixture
def settings(embedded_settings):
    return embedded_settings


async def read_as(log, group, topic):
    async with log.subscription(topic, group, follow=False) as subscription:
        records = [record async for batch in subscription.batches() for record in batch]
        await subscription.commit({record.partition: record.offset + 1 for record in records})
        return [record.value for record in records]


async def test_retention_drops_old_runs_but_not_those_that_a_stage_has_yet_to_read(log):
    await log.append([message(RAW, key_on(0), b"read"), message(RAW, key_on(0), b"unread")])
    async with log.writer("enrich", 0) as writer:
        await writer.commit([], 1)
    await log.clean(time.time() + 6 * DAY)
    assert len(await records_in(log, RAW)) == 2
    await log.clean(time.time() + 8 * DAY)
    assert [record.value for record in await records_in(log, RAW)] == [b"unread"]
    assert (await log.extents(RAW))[0].first == 1


async def test_the_size_limit_drops_the_oldest_whole_runs_once_they_are_read(settings):
    limit, key = 250_000, key_on(0)
    async with open_runtime(changed(settings, retention_bytes=limit * 9), create=True) as log:
        runs = [[random.Random(10 * run + n).randbytes(40_000) for n in range(3)] for run in range(5)]
        for run in runs:
            await log.append([message(RAW, key, value) for value in run])
        for read, first_kept in ((0, 0), (3, 1), (15, 3)):
            async with log.writer("enrich", 0) as writer:
                await writer.commit([], read)
            await log.clean(time.time())
            kept = [record.value for record in await records_in(log, RAW)]
            assert kept == [value for run in runs[first_kept:] for value in run]


@pytest.mark.parametrize("seed", range(4))
async def test_compaction_leaves_each_keys_newest_record_where_it_was(log, monkeypatch, seed):
    monkeypatch.setattr("chunkmill.runtimes.embedded.blocks.BLOCK_BYTES", 3000)
    rng, keys = random.Random(seed), ["a", "a\0b", "a\0c", "a\\x00b", "é", "", *map(str, range(20))]
    for hour in range(1, 6):
        for _ in range(4):
            values = [rng.choice([None, b"", b"\n", rng.randbytes(300)]) for _ in range(rng.randint(1, 30))]
            await log.append([message(CURRENT, rng.choice(keys), value) for value in values])
            parts = [(rng.choice(keys), "chunk", value) for value in values if value is not None]
            async with log.writer("publish", rng.randrange(3)) as writer:
                await writer.commit(Envelope("publish", "a.md").series(CURRENT, parts), 0)
        before = await records_in(log, CURRENT)
        newest = {(record.partition, record.key): record for record in before}
        kept = [one for one in before if newest[one.partition, one.key] is one]
        await log.clean(time.time() + hour * 4000)
        assert await records_in(log, CURRENT) == kept
        start = rng.choice(before)
        read = [one async for batch in log.read(CURRENT, {start.partition: start.offset}) for one in batch]
        assert read == [
            one for one in kept if one.partition == start.partition and one.offset >= start.offset
        ]
    await log.clean(time.time() + 31 * DAY)
    assert await records_in(log, CURRENT) == [one for one in kept if one.value is not None]


async def test_a_damaged_block_is_named_and_not_read(settings, log):
    await log.append([message(RAW, "a", random.Random(1).randbytes(2000))])
    with closing(sqlite3.connect(settings.state / "log.sqlite")) as database, database:
        (data,) = database.execute("SELECT data FROM blocks").fetchone()
        database.execute("UPDATE blocks SET data = ?", (data[:1000] + b"oops" + data[1004:],))
    with pytest.raises(SettingsError, match="log is damaged"):
        await records_in(log, RAW)


async def test_compaction_keeps_the_newest_value_and_gives_the_space_back(settings):
    async with open_runtime(settings, create=True) as log:
        # Random bytes do not compress, so they stand in the file as they are.
        secrets = [random.Random(version).randbytes(20_000) for version in range(30)]
        for secret in secrets:
            await log.append([message(CURRENT, f"k{n}", secret) for n in range(20)])
        await log.append([message(CURRENT, f"k{n}", None) for n in range(1, 20)])
        await log.clean(time.time())
        live = {record.key: record.value for record in await records_in(log, CURRENT)}
        assert len(await records_in(log, CURRENT)) == 20
        assert live == {"k0": secrets[29]} | {f"k{n}": None for n in range(1, 20)}
        await log.clean(time.time() + 31 * DAY)
        assert [record.key for record in await records_in(log, CURRENT)] == ["k0"]
    stored = (settings.state / "log.sqlite").read_bytes()
    assert len(stored) < 200_000
    pieces = [{secret[at : at + 16] in stored for at in range(0, 20_000, 2000)} for secret in secrets[28:]]
    assert [True in found for found in pieces] == [False, True]


async def test_only_a_group_that_missed_an_expired_tombstone_must_rebuild(log):
    await log.append([message(CURRENT, "k", b"1")])
    await read_as(log, "away", CURRENT)
    await log.append([message(CURRENT, "k", None)])
    await read_as(log, "attentive", CURRENT)
    await log.clean(time.time() + 31 * DAY)
    with pytest.raises(RebuildRequired, match="`away`"):
        await read_as(log, "away", CURRENT)
    assert await read_as(log, "attentive", CURRENT) == await read_as(log, "new", CURRENT) == []
    await log.rewind("away", CURRENT, dict.fromkeys(range(3), 0))
    assert await read_as(log, "away", CURRENT) == []


async def test_a_second_up_on_one_state_is_refused(settings):
    async with open_service(settings):
        with pytest.raises(SettingsError, match="another `chunkmill up` is running"):
            await open_service(settings).__aenter__()
    async with open_service(settings) as service:
        assert service.log.bucket == settings.bucket


async def test_a_newer_format_is_refused(settings, log):
    with closing(sqlite3.connect(settings.state / "log.sqlite")) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(SettingsError, match=r"has format 3 .* upgrade"):
        await open_runtime(settings).__aenter__()


async def test_a_file_that_is_not_a_log_is_left_alone(settings):
    settings.state.mkdir()
    (settings.state / "log.sqlite").write_text("my notes " * 100)
    with pytest.raises(SettingsError, match="not a chunkmill log"):
        await open_runtime(settings, create=True).__aenter__()
    assert (settings.state / "log.sqlite").read_text() == "my notes " * 100


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux to shrink another process's disk")
async def test_a_full_disk_is_waited_out_and_fails_no_document(settings, bucket, log, tmp_path):
    for number in range(5):
        (bucket / f"{number}.md").write_text("".join(f"Note {number}.{n} is short.\n\n" for n in range(8000)))
    unlimited = resource.RLIM_INFINITY
    process = await asyncio.create_subprocess_exec(
        *COMMAND, "up", bucket, "--once", *log_flags(settings),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, unlimited)),
    )  # fmt: skip
    try:
        while b"will try again" not in (line := await process.stderr.readline()):
            assert line, "it ended without meeting the limit"
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    assert process.returncode == 0
    assert await values_on(settings, DEAD_LETTERS) == []
    assert [status["state"] for status in await values_on(settings, STATUS)] == ["published"] * 5
    assert sum(event["type"] == "document.completed" for event in await values_on(settings, VALIDATED)) == 5
