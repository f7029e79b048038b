"""The publish stage: keeps chunks.current and documents.status true to what arrives on chunks.validated."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field

from chunkmill.model.errors import DocumentError, PassingFault
from chunkmill.model.events import DocumentFailed, DocumentRemoved, Notice
from chunkmill.model.log import Log
from chunkmill.model.messages import REPAIR, SUBJECT, Record
from chunkmill.model.topics import CURRENT
from chunkmill.spool import Spool
from chunkmill.stages.contract import Delivery, Handler, Outcome
from chunkmill.stages.outcomes import failure
from chunkmill.stages.publish.ledger import STAGE, Ledger, digest
from chunkmill.stages.publish.revision import Revision
from chunkmill.stages.publish.survey import Survey
from chunkmill.stages.runs import check_framing, decode_run, opening_event, opening_of_run

INLINE_BYTES = 1024 * 1024
"""About 20 ms of work. Threads take turns at every digest, which costs more than so short a wait."""
INLINE_CHUNKS = 500


class PublishStage:
    name = STAGE

    def __init__(self, log: Log, *, positions: bool = True) -> None:
        self._log, self._positions = log, positions

    async def claim(self, partition: int, flush: Callable[[], Awaitable[None]]) -> Handler:
        with _disk_faults():
            ledger = await Ledger.restore(self._log, partition)
        return _Partition(self._log, partition, ledger, flush, self._positions).handle


@dataclass(slots=True)
class _Partition:
    log: Log
    number: int
    ledger: Ledger
    flush: Callable[[], Awaitable[None]]
    positions: bool
    survey: Survey | None = None
    repairs: set[str] = field(default_factory=set)
    """Those for which the partition has been surveyed."""

    async def handle(self, delivery: Delivery) -> Outcome:
        with _disk_faults():
            return await self._handle(delivery)

    async def _handle(self, delivery: Delivery) -> Outcome:
        first, attributes = delivery.first, None
        revision = Revision(self.ledger, first, await self._survey_for(first))
        light = delivery.body.size < INLINE_BYTES and revision.live_chunks < INLINE_CHUNKS
        try:
            event = opening_event(first)
            if event is None or revision.superseded:
                return Outcome("passed")
            if isinstance(event, DocumentRemoved):
                return await _work(light, lambda: revision.remove(event))
            if isinstance(event, DocumentFailed):
                return await self._fail(revision, event, Outcome("passed"))
            attributes = opening_of_run(delivery, event).attributes
            return await _work(light, lambda: self._publish(revision, delivery))
        except DocumentError as error:
            outcome = failure(STAGE, first, error, onward=None)
            if not delivery.opens_run or not first.key or revision.superseded:
                return outcome
            notice = Notice(code=error.code.value, message=outcome.error_message or "")
            failed = DocumentFailed(document_id=first.key, stage=STAGE, error=notice, attributes=attributes)
            return await self._fail(revision, failed, outcome)

    def _publish(self, revision: Revision, delivery: Delivery) -> Outcome:
        run = check_framing(decode_run(delivery.frame, delivery.body))
        return revision.publish(run, positions=self.positions)

    async def _survey_for(self, first: Record) -> Survey | None:
        """The first run of a repair has the partition read afresh, once for all of that repair's runs."""
        repair = first.headers.get(REPAIR, "").partition(":")[0]
        if repair and repair not in self.repairs:
            await self.flush()
            self.ledger = await Ledger.restore(self.log, self.number)
            self.survey = await Survey.of(self.log, self.number)
            self.repairs.add(repair)
        return self.survey if self.survey and self.survey.covers(first.key) else None

    async def _fail(self, revision: Revision, event: DocumentFailed, outcome: Outcome) -> Outcome:
        await _work(revision.live_chunks < INLINE_CHUNKS, lambda: revision.salvage(outcome))
        records = await self._live_records(event.document_id) if revision.needs_records(event) else None
        return await _work(records is None, lambda: revision.fail(event, outcome, records))

    async def _live_records(self, document_id: str) -> Spool[bytes]:
        """Nothing but chunks.current still has the text of a last good version."""
        await self.flush()
        wanted = await asyncio.to_thread(self.ledger.digests, document_id)
        records: Spool[bytes] = Spool()
        async with aclosing(self.log.read(CURRENT, {self.number: 0})) as batches:
            async for batch in batches:
                for record in batch:
                    ours = record.headers.get(SUBJECT) == document_id
                    if ours and record.value and wanted.get(record.key) == digest(record.value):
                        records.append(record.value, len(record.value))
                        del wanted[record.key]
        return records


async def _work(light: bool, task: Callable[[], Outcome]) -> Outcome:
    return task() if light else await asyncio.to_thread(task)


@contextmanager
def _disk_faults() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise PassingFault(f"cannot keep the publish stage's state in the temp folder: {error}") from error
