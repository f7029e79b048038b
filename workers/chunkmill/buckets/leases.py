"""Asks Linux whether a file is open for writing, which no timestamp can tell of a writer that pauses."""

import os
import signal
import sys

if sys.platform == "linux":
    import fcntl

    def open_for_writing(path: bytes) -> bool:
        """False where that cannot be known: another user's file, or a file system without leases."""
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        except OSError:
            return False
        try:
            # A writer that comes while we hold the lease signals us, and the default, SIGIO, is fatal.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as refusal:
            return isinstance(refusal, BlockingIOError)
        finally:
            os.close(descriptor)
        return False

else:

    def open_for_writing(path: bytes) -> bool:
        return False
