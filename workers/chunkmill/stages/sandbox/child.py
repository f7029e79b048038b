"""The sandboxed process: reads some jobs, and does each and writes its outcome, until its input closes."""

import errno
import gc
import os
import pickle
import signal
import struct
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from chunkmill.model.errors import (
    ChunkmillError,
    DocumentError,
    ErrorCode,
    OutdatedWorker,
    PassingFault,
    SettingsError,
)
from chunkmill.stages.contract import Outcome

LENGTH = struct.Struct("!Q")
Job = Callable[[], Outcome]

# A parser can provoke other OSErrors with a bad file (a seek before the start), and those never pass.
_PASSING = {
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EFBIG,
    errno.EIO,
    errno.EMFILE,
    errno.ENFILE,
    errno.EROFS,
    errno.ENOENT,
}


def framed(value: object) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def serve() -> None:
    # The worker decides when this process stops, even if a service manager signals all of them.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, args=(os.getppid(),), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    gc.set_threshold(20_000)
    _reply(replies, None)
    while (jobs := _next_jobs()) is not None:
        while jobs:
            _reply(replies, _attempt(jobs.popleft()))


def _next_jobs() -> deque[Job] | None:
    """None once the input has closed, which may be in mid-message if the worker was killed."""
    size = int.from_bytes(sys.stdin.buffer.read(LENGTH.size))
    data = sys.stdin.buffer.read(size)
    return deque(pickle.loads(data)) if data and len(data) == size else None


def _reply(replies: BinaryIO, value: object) -> None:
    try:
        replies.write(framed(value))
        replies.flush()
    except BrokenPipeError:
        os._exit(1)


def _attempt(job: Job) -> Outcome | ChunkmillError:
    try:
        outcome = job()
    except SettingsError as error:
        return OutdatedWorker(str(error))
    except ChunkmillError as error:
        return error
    except MemoryError:
        return DocumentError(ErrorCode.OUT_OF_MEMORY, "the machine ran out of memory while working on it")
    except BaseException as error:  # A panic in a Rust extension is not an Exception.
        if isinstance(error, OSError) and error.errno in _PASSING:
            return PassingFault(f"the spool folder: {error}")
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        return DocumentError(
            ErrorCode.CRASHED, f"it set off a bug in chunkmill ({type(error).__name__} at {place}: {error})"
        )
    outcome.messages.disown()
    return outcome


def _follow_parent(parent: int) -> None:
    """A hung job would never notice that its worker was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    # The group that this process leads holds any program that a reader has started.
    os.killpg(os.getpid(), signal.SIGKILL)
