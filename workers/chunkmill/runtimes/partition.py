"""Drives one stage over one partition, the same way in both runtimes.

A stage's output and its position in the input are committed in one transaction. So after a crash either both
are stored or neither is, and the next owner goes on with nothing lost or written twice. The steps are:

1. Take the partition, which fences its old owner: that one's commits fail from now on.
2. Only then read the committed position and restore the stage's state.
3. Read from that position and gather whole runs. A run is all the events of one arrival of a document.
4. Handle each run, holding its output. No transaction is open meanwhile, so slow work cannot time one out.
5. Commit the output of whole runs together with the position after them.

After any fault, go back to step 1.
"""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import aclosing
from itertools import chain

import orjson

from chunkmill import metrics
from chunkmill.model.errors import Fenced, OutdatedWorker, PassingFault, SettingsError
from chunkmill.model.log import Log, Writer
from chunkmill.model.messages import TYPE, Record
from chunkmill.runtimes.counters import count_committed
from chunkmill.spool import Spool
from chunkmill.stages import STAGES
from chunkmill.stages.contract import Delivery, Handler, Outcome, Stage
from chunkmill.stages.problems import clear, report

logger = logging.getLogger(__name__)

Source = Callable[[int], AsyncGenerator[list[Record], None]]
"""The partition's records from an offset on, for ever. Earlier records may come first; they are skipped."""

COMMIT_BYTES = 2 * 1024 * 1024
COMMIT_SECONDS = 0.25
# Small documents are handled many at a time, because hand-overs and commits cost more than they do.
WIDEST_WINDOW = 64
WINDOW_BYTES = 512 * 1024
FIRST_DELAY = 0.1
LONGEST_DELAY = 10.0
PAUSE_SECONDS = 60.0
STAGE_PAUSED = "stage_paused"

_INSIDE_A_RUN = {"document.outline", "chunk", "document.completed"}
_ALONE = {"document.arrived", "document.removed", "document.failed"}


class PartitionWorker:
    def __init__(self, log: Log, stage: Stage, partition: int) -> None:
        self._log = log
        self._stage = stage
        self._partition = partition
        self._name = f"{stage.name} partition {partition}"
        self._has_committed = False
        self._delay = FIRST_DELAY
        self._held: list[tuple[Record, Outcome]] = []
        self._held_bytes = 0
        self._held_since = 0.0
        self._position = 0
        self._window = 1
        self._seconds = metrics.STAGE_SECONDS.labels(stage.name)

    async def run(self, source: Source) -> None:
        """Work until cancelled. `Fenced` is left to the runtime, which knows who owns the partition now."""
        name = self._name
        while True:
            try:
                async with self._log.writer(self._stage.name, self._partition) as writer:
                    await self._work(writer, source)
            except (Fenced, SettingsError):
                raise
            except OutdatedWorker as reason:
                await report(self._log, STAGE_PAUSED, f"{name} is paused: {reason}", name)
                self._has_committed = False
                with metrics.PAUSED_PARTITIONS.labels(self._stage.name).track_inprogress():
                    await asyncio.sleep(PAUSE_SECONDS)
            except Exception as fault:
                # Even a bug of ours must hold up only this partition.
                is_bug = not isinstance(fault, PassingFault | OSError)
                logger.warning("%s will try again in %.1f s: %s", name, self._delay, fault, exc_info=is_bug)
                metrics.FAULTS.labels(self._stage.name).inc()
                await asyncio.sleep(self._delay)
                self._delay = min(self._delay * 2, LONGEST_DELAY)

    async def _work(self, writer: Writer, source: Source) -> None:
        self._held, self._held_bytes = [], 0
        handle = await self._stage.claim(self._partition, lambda: self._commit(writer))
        assembler = RunAssembler(writer.base)
        wanted = writer.position
        async with aclosing(source(wanted)) as batches:
            async for batch in batches:
                fresh = [record for record in batch if record.offset >= wanted]
                wanted = fresh[-1].offset + 1 if fresh else wanted
                for together in self._windows(assembler.feed(fresh)):
                    await self._handle(handle, together, writer)
                await self._commit(writer)

    def _windows(self, deliveries: Iterator[Delivery]) -> Iterator[list[Delivery]]:
        """Deliveries that can be handled at once. Two of one document never are: they could cross."""
        window: list[Delivery] = []
        names: set[str] = set()
        for delivery in deliveries:
            if len(window) >= self._window or delivery.document_id in names:
                yield window
                window, names = [], set()
            window.append(delivery)
            names.add(delivery.document_id)
        if window:
            yield window

    async def _handle(self, handle: Handler, deliveries: list[Delivery], writer: Writer) -> None:
        began = time.monotonic()
        outcomes = await asyncio.gather(*map(handle, deliveries), return_exceptions=True)
        seconds, size = time.monotonic() - began, 0
        if not self._held:
            self._held_since = began
        for delivery, outcome in zip(deliveries, outcomes, strict=True):
            if isinstance(outcome, BaseException):
                if isinstance(outcome, OutdatedWorker):
                    await self._commit(writer)
                raise outcome
            self._seconds.observe(seconds / len(deliveries))
            self._held.append((delivery.first, outcome))
            self._position = delivery.next_offset
            size += outcome.messages.size
        # A spool file must not wait for the next document to be deleted.
        deliveries.clear()
        self._held_bytes += size
        if not STAGES[self._stage.name].keeps_state:
            fitting = WINDOW_BYTES * len(outcomes) // (size + 1)
            self._window = max(1, min(2 * self._window, fitting, WIDEST_WINDOW))
        if self._held_bytes > COMMIT_BYTES or time.monotonic() - self._held_since > COMMIT_SECONDS:
            await self._commit(writer)

    async def _commit(self, writer: Writer) -> None:
        held, self._held, self._held_bytes = self._held, [], 0
        if not held:
            return
        await writer.commit(chain.from_iterable(outcome.messages for _, outcome in held), self._position)
        self._delay = FIRST_DELAY
        count_committed(self._stage.name, held)
        if not self._has_committed:
            # The partition moves, so a pause is over, whichever worker reported it.
            self._has_committed = True
            await clear(self._log, STAGE_PAUSED, self._name)


class RunAssembler:
    """Gathers records into runs. One ends at its `document.completed`, or at another's first event."""

    def __init__(self, base: int = 0) -> None:
        self._base = base
        self._open: Delivery | None = None

    def feed(self, records: Iterable[Record]) -> Iterator[Delivery]:
        for record in records:
            kind = event_type(record)
            run = self._open
            if run and kind == "chunk" and record.key == run.first.key:
                # Nearly every record is this case of what follows.
                run.body.append(record.value or b"", len(record.value or b""))
                run.next_offset = record.offset + 1
                continue
            if run and (record.key != run.document_id or kind in _ALONE or kind == "document.started"):
                yield run
                run = None
            run = run or Delivery(record, kind, [], Spool(), record.offset, self._base)
            value = record.value or b""
            if kind == "chunk":
                run.body.append(value, len(value))
            else:
                run.frame.append(value)
            run.next_offset = record.offset + 1
            is_run = run.opens_run or run.event_type in _INSIDE_A_RUN
            self._open = run if is_run and kind != "document.completed" else None
            if not self._open:
                yield run


def event_type(record: Record) -> str:
    """From the header, or from the value if another producer left the header out."""
    if TYPE in record.headers:
        return record.headers[TYPE]
    try:
        return str(orjson.loads(record.value or b"")["type"])
    except (orjson.JSONDecodeError, KeyError, TypeError):
        return ""
