"""Time as the watcher sees it, so that a test can supply its own."""

import asyncio
import time
from contextlib import suppress


class Clock:
    def now(self) -> float:
        """Seconds since the epoch, to compare with a file's or a record's time."""
        return time.time()

    def elapsed(self) -> float:
        """Seconds that never run backwards, for intervals."""
        return time.monotonic()

    async def wait(self, seconds: float, wake: asyncio.Event | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await (wake or asyncio.Event()).wait()
