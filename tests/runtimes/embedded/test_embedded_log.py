import asyncio
import resource
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from chunkmill.model.errors import RebuildRequired, SettingsError
from chunkmill.model.topics import CURRENT, DEAD_LETTERS, RAW, STATUS, VALIDATED
from chunkmill.runtimes import open_runtime
from chunkmill.runtimes.service import open_service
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


async def test_compaction_keeps_the_newest_value_and_gives_the_space_back(settings):
    async with open_runtime(settings, create=True) as log:
        for version in range(30):
            await log.append([message(CURRENT, f"k{n}", b"secret-%d " % version * 500) for n in range(20)])
        await log.append([message(CURRENT, f"k{n}", None) for n in range(1, 20)])
        await log.clean(time.time())
        live = {record.key: record.value for record in await records_in(log, CURRENT)}
        assert len(await records_in(log, CURRENT)) == 20
        assert live == {"k0": b"secret-29 " * 500} | {f"k{n}": None for n in range(1, 20)}
        await log.clean(time.time() + 31 * DAY)
        assert [record.key for record in await records_in(log, CURRENT)] == ["k0"]
    stored = (settings.state / "log.sqlite").read_bytes()
    assert len(stored) < 200_000
    assert b"secret-28" not in stored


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
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(SettingsError, match=r"has format 2 .* upgrade"):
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
