import asyncio
import errno
import os
import re
import signal
import subprocess
import sys
from functools import partial

import pytest

from chunkmill.model.errors import DocumentError, ErrorCode, PassingFault
from chunkmill.model.limits import MEBI, Limits
from chunkmill.spool import HELD_BYTES
from chunkmill.stages.sandbox import Sandbox
from chunkmill.stages.sandbox.child import LENGTH, framed
from chunkmill.stages.tasks import stop_tasks
from tests.support import jobs
from tests.support.services import until


@pytest.fixture
async def sandbox():
    sandbox = Sandbox(Limits(seconds=5, memory_bytes=200 * MEBI), processes=1)
    yield sandbox
    await sandbox.close()


@pytest.mark.parametrize(
    ("job", "code", "cause"),
    [
        (partial(re.match, "(a+)+$", "a" * 60 + "b"), ErrorCode.TIMED_OUT, "limits.seconds"),
        (jobs.swell, ErrorCode.OUT_OF_MEMORY, "200 MiB"),
        (jobs.segfault, ErrorCode.CRASHED, "signal 11"),
        (partial(int, "x"), ErrorCode.CRASHED, "ValueError"),
        (partial(jobs.fail, OSError(errno.EINVAL, "bad seek")), ErrorCode.CRASHED, "bad seek"),
        (partial(jobs.fail, DocumentError(ErrorCode.ENCRYPTED, "locked")), ErrorCode.ENCRYPTED, "locked"),
    ],
)
async def test_a_job_that_hangs_swells_or_crashes_is_the_documents_fault(sandbox, job, code, cause):
    with pytest.raises(DocumentError, match=cause) as failure:
        await sandbox.run(job)
    assert failure.value.code == code
    assert (await sandbox.run(jobs.own_pid)).result == "passed"


async def test_a_crash_is_blamed_on_its_own_job_and_not_on_those_sent_with_it(sandbox):
    together = [sandbox.run(job, "lane") for job in (jobs.own_pid, jobs.segfault, jobs.own_pid)]
    before, crash, after = await asyncio.gather(*together, return_exceptions=True)
    assert (before.result, crash.code, after.result) == ("passed", ErrorCode.CRASHED, "passed")


async def test_a_full_disk_is_a_passing_fault(sandbox):
    with pytest.raises(PassingFault, match="No space"):
        await sandbox.run(partial(jobs.fail, OSError(errno.ENOSPC, "No space left on device")))


async def test_a_process_is_used_again_and_replaced_if_someone_kills_it(sandbox):
    first = (await sandbox.run(jobs.own_pid)).chunks
    assert (await sandbox.run(jobs.own_pid)).chunks == first != os.getpid()
    os.kill(first, signal.SIGKILL)
    assert (await sandbox.run(jobs.own_pid)).chunks != first


@pytest.mark.parametrize("sent", [3, LENGTH.size, LENGTH.size + 10])
def test_a_process_ends_quietly_if_its_worker_dies_while_sending_it_jobs(sent):
    child = subprocess.run(
        [sys.executable, "-c", "from chunkmill.stages.sandbox.child import serve; serve()"],
        input=framed([jobs.segfault])[:sent],
        capture_output=True,
        start_new_session=True,
        check=False,
    )
    assert (child.returncode, child.stdout, child.stderr) == (0, framed(None), b"")


async def test_a_large_outcome_outlives_the_process_that_made_it(sandbox):
    outcome = await sandbox.run(jobs.talk_and_spool)
    await sandbox.close()
    assert outcome.messages.size > HELD_BYTES
    assert [message.key for message in outcome.messages] == [str(n) for n in range(50)]


async def test_small_jobs_pass_however_many_hang_and_those_wait_for_a_seat(tmp_path, monkeypatch):
    monkeypatch.setattr("chunkmill.stages.sandbox.SLOW_SECONDS", 0.1)
    monkeypatch.setattr("chunkmill.stages.sandbox.SPARE_SECONDS", 1)
    sandbox, starts = Sandbox(Limits(), processes=1), [tmp_path / name for name in ("a", "b", "large")]
    sizes = (0, 0, 2 * MEBI)
    hung = [
        asyncio.create_task(sandbox.run(partial(jobs.hang, path), path, size=size))
        for path, size in zip(starts, sizes, strict=True)
    ]
    try:
        await until(starts[1].exists)
        assert (await sandbox.run(jobs.own_pid, "another")).result == "passed"
        assert not any(task.done() for task in hung)
        assert not starts[2].exists()
        await stop_tasks(hung[0], hung[2])
        await until(lambda: starts[1].read_text() == "xx")
    finally:
        await stop_tasks(*hung)
        await sandbox.close()
