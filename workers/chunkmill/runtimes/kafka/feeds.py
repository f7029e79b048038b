"""Hands each partition's worker one batch at a time, when it asks.

Nothing is fetched for a worker that is busy or paused. So memory is bounded, and none holds up another.
"""

import asyncio
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass

from chunkmill.model.messages import Record

LOST_SECONDS = 1.0
"""Faust drops what it has in hand at a rebalance. A batch that has not come by then is fetched again."""


@dataclass(frozen=True, slots=True)
class Batch:
    partition: int
    asked: int
    """The offset that it answers. Its first record may be later."""
    records: list[Record]


@dataclass(slots=True)
class _Request:
    offset: int
    answer: asyncio.Future[list[Record]]
    due: float = 0.0


class Feeds:
    def __init__(self) -> None:
        self.asked = asyncio.Event()
        self._requests: dict[int, _Request] = {}

    async def records(self, partition: int, offset: int) -> AsyncGenerator[list[Record], None]:
        """The `Source` of a partition's worker."""
        while True:
            request = self._requests[partition] = _Request(offset, asyncio.get_running_loop().create_future())
            self.asked.set()
            try:
                records = await request.answer
            finally:
                del self._requests[partition]
            offset = records[-1].offset + 1
            yield records

    def wanted(self) -> dict[int, int]:
        """The offsets to fetch now, by partition."""
        self.asked.clear()
        now = time.monotonic()
        waiting = self._requests.items()
        return {part: one.offset for part, one in waiting if one.due <= now and not one.answer.done()}

    def expect(self, batch: Batch) -> None:
        """The batch is on its way through Faust."""
        if request := self._answered_by(batch):
            request.due = time.monotonic() + LOST_SECONDS

    def deliver(self, batch: Batch) -> None:
        if request := self._answered_by(batch):
            request.answer.set_result(batch.records)

    def _answered_by(self, batch: Batch) -> _Request | None:
        request = self._requests.get(batch.partition)
        return request if request and request.offset == batch.asked and not request.answer.done() else None
