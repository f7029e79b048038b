"""One sandboxed process, as its worker sees it."""

import asyncio
import os
import pickle
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress

import psutil

from chunkmill.model.errors import ChunkmillError, PassingFault
from chunkmill.model.limits import MEBI
from chunkmill.spool import temp_folder
from chunkmill.stages.contract import Outcome
from chunkmill.stages.sandbox.child import LENGTH, Job, framed

# The child takes this process's import path, not its working directory, which may be the bucket.
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from chunkmill.stages.sandbox.child import serve; serve()"


class Died(Exception):
    """The process ended without a reply."""


class Process:
    def __init__(self, process: asyncio.subprocess.Process, folder: str) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._jobs, self._replies = process, process.stdin, process.stdout
        self._folder = folder

    @classmethod
    async def start(cls) -> "Process":
        folder = tempfile.mkdtemp(prefix="chunkmill-", dir=temp_folder())
        started = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", _BOOT, *sys.path),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"TMPDIR": folder},
            start_new_session=True,
            limit=MEBI,
        )
        process = cls(started, folder)
        try:
            await process._receive()
        except BaseException as error:
            await process.stop()
            if isinstance(error, Died):
                raise PassingFault(f"a parsing process did not start ({error})") from None
            raise
        return process

    def memory(self) -> int:
        try:
            return psutil.Process(self._process.pid).memory_info().rss
        except psutil.Error:
            return 0

    def send(self, jobs: Iterable[Job]) -> None:
        """In one pickle, which holds the profile and the limits that they share only once."""
        self._jobs.write(framed(list(jobs)))

    async def reply(self) -> Outcome | ChunkmillError:
        """The answer to the oldest job that has none yet."""
        reply: Outcome | ChunkmillError = pickle.loads(await self._receive())
        if isinstance(reply, Outcome):
            reply.messages.adopt()
        return reply

    async def stop(self) -> None:
        if self._process.returncode is None:
            self._kill_group()
        try:
            await self._process.communicate()
        finally:
            self._jobs.close()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _kill_group(self) -> None:
        """It leads a group of its own, which holds any program that a reader has started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    async def _receive(self) -> bytes:
        try:
            (size,) = LENGTH.unpack(await self._replies.readexactly(LENGTH.size))
            return await self._replies.readexactly(size)
        except asyncio.IncompleteReadError:
            status = await self._process.wait()
            self._kill_group()
            raise Died(f"signal {-status}" if status < 0 else f"exit status {status}") from None
