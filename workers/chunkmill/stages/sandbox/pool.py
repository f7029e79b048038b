"""The worker's side of the sandbox: starts, watches and kills the processes."""

import asyncio
import os
import pickle
import shutil
import sys
import tempfile
from contextlib import suppress

import psutil

from chunkmill.model.errors import ChunkmillError, DocumentError, ErrorCode, PassingFault
from chunkmill.model.limits import MEBI, Limits
from chunkmill.stages.contract import Outcome
from chunkmill.stages.sandbox.child import LENGTH, Job, framed

TICK_SECONDS = 0.05
# The child takes this process's import path, not its working directory, which may be the bucket.
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from chunkmill.stages.sandbox.child import serve; serve()"


class _Died(Exception):
    pass


class _Child:
    def __init__(self, process: asyncio.subprocess.Process, folder: str) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._jobs, self._replies = process, process.stdin, process.stdout
        self._folder = folder

    @classmethod
    async def start(cls) -> "_Child":
        folder = tempfile.mkdtemp(prefix="chunkmill-")
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", _BOOT, *sys.path),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"TMPDIR": folder},
            start_new_session=True,
            limit=4 * MEBI,
        )
        child = cls(process, folder)
        try:
            await child._receive()
        except BaseException as error:
            await child.stop()
            if isinstance(error, _Died):
                raise PassingFault(f"a parsing process did not start ({error})") from None
            raise
        return child

    def memory(self) -> int:
        try:
            return psutil.Process(self._process.pid).memory_info().rss
        except psutil.Error:
            return 0

    async def do(self, job: Job) -> Outcome | ChunkmillError:
        self._jobs.write(framed(job))
        reply: Outcome | ChunkmillError = pickle.loads(await self._receive())
        return reply

    async def stop(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        try:
            await self._process.communicate()
        finally:
            self._jobs.close()
            shutil.rmtree(self._folder, ignore_errors=True)

    async def _receive(self) -> bytes:
        try:
            (size,) = LENGTH.unpack(await self._replies.readexactly(LENGTH.size))
            return await self._replies.readexactly(size)
        except asyncio.IncompleteReadError:
            status = await self._process.wait()
            raise _Died(f"signal {-status}" if status < 0 else f"exit status {status}") from None


class Sandbox:
    """Processes start when first needed and are used again."""

    def __init__(self, limits: Limits, processes: int | None = None) -> None:
        self._limits = limits
        self._seats = asyncio.Semaphore(processes or min(4, max(2, os.cpu_count() or 2)))
        self._idle: list[_Child] = []

    async def run(self, job: Job) -> Outcome:
        """Raises any of our errors that the job does, or a `DocumentError` if it hangs, swells or dies."""
        async with self._seats:
            # One death may be an operator's or the kernel's doing. Two are the document's.
            with suppress(_Died):
                return await self._attempt(job, fresh=False)
            try:
                return await self._attempt(job, fresh=True)
            except _Died as death:
                raise DocumentError(ErrorCode.CRASHED, f"it crashed its parser twice ({death})") from None

    async def warm(self, job: Job) -> None:
        """Start a process and give it a job to load its modules, so that the first document need not wait."""
        with suppress(ChunkmillError, OSError):
            await self.run(job)

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().stop()

    async def _attempt(self, job: Job, *, fresh: bool) -> Outcome:
        child = self._idle.pop() if self._idle and not fresh else await _Child.start()
        try:
            reply, was_long = await self._watch(child, job)
            if isinstance(reply, Outcome):
                reply.messages.adopt()
        except BaseException:
            await child.stop()
            raise
        # What one document left behind must not count against the next.
        if was_long and child.memory() > self._limits.memory_bytes / 2:
            await child.stop()
        else:
            self._idle.append(child)
        if isinstance(reply, ChunkmillError):
            raise reply
        return reply

    async def _watch(self, child: _Child, job: Job) -> tuple[Outcome | ChunkmillError, bool]:
        limits = self._limits
        work = asyncio.create_task(child.do(job))
        try:
            # Counting ticks leaves out any time for which this worker was frozen or the machine asleep.
            for tick in range(int(limits.seconds / TICK_SECONDS) + 1):
                await asyncio.wait([work], timeout=TICK_SECONDS)
                if work.done():
                    return work.result(), tick > 0
                if child.memory() > limits.memory_bytes:
                    size = f"{limits.memory_bytes / MEBI:.0f} MiB"
                    raise DocumentError(
                        ErrorCode.OUT_OF_MEMORY, f"it needs more than {size} of memory (limits.memory_bytes)"
                    )
            raise DocumentError(
                ErrorCode.TIMED_OUT, f"it took more than {limits.seconds:g} s (limits.seconds)"
            )
        finally:
            if not work.done():
                work.cancel()
                await asyncio.wait([work])
