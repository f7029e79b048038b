"""The chunk stage: an arrival in, and a run of whatever is at that path now out."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from chunkmill.buckets.attributes import META_BYTES, missing_attributes, parse_attributes
from chunkmill.buckets.contract import META_SUFFIX, Bucket, Changed, Entry, ReadFault
from chunkmill.buckets.documents import fingerprint, kind_of
from chunkmill.buckets.names import refuse_escape
from chunkmill.model.codec import decode
from chunkmill.model.errors import DocumentError, ErrorCode, NotADocument, PassingFault
from chunkmill.model.events import DocumentArrived, DocumentRemoved
from chunkmill.model.limits import Limits
from chunkmill.model.log import Log
from chunkmill.model.messages import ARRIVED_AT, FINGERPRINT, SEQUENCE, Envelope, Record
from chunkmill.model.topics import RAW, partition_of
from chunkmill.profiles import Choice, Router
from chunkmill.stages.chunk import ChunkRequest, cut_source
from chunkmill.stages.chunk.source import fetched, others_can_be_read, read_small, size_of
from chunkmill.stages.contract import Delivery, Handler, Outcome
from chunkmill.stages.obsolete import Fate, ObsoleteWork
from chunkmill.stages.outcomes import failure
from chunkmill.stages.problems import clear, report
from chunkmill.stages.sandbox import Sandbox
from chunkmill.stages.watch.announcements import GROWING

SETTLE_SECONDS = 0.5
LOOKS = 4
_UNREADABLE = "bucket_unreadable"


@dataclass(slots=True)
class _Arrival:
    record: Record
    event: DocumentArrived | DocumentRemoved
    headers: dict[str, str]
    attributes: dict[str, Any] | None = None


@dataclass(slots=True)
class ChunkStage:
    bucket: Bucket
    router: Router
    sandbox: Sandbox
    limits: Limits
    log: Log
    name: str = "chunk"
    _obsolete: ObsoleteWork = field(default_factory=ObsoleteWork)
    _last_read: str = ""

    async def claim(self, partition: int, flush: Callable[[], Awaitable[None]]) -> Handler:
        return self._handle

    async def _handle(self, delivery: Delivery) -> Outcome:
        record = delivery.first
        try:
            event = self._announcement(record)
        except DocumentError as error:
            return failure(self.name, record, error, onward=None)
        if event is None:
            return Outcome("passed")
        sequence = delivery.base + record.offset
        stamps = {SEQUENCE: f"{sequence:020}", ARRIVED_AT: str(int(record.timestamp * 1000))}
        announced = event.fingerprint if isinstance(event, DocumentArrived) else ""
        arrival = _Arrival(record, event, {**record.headers, **stamps, FINGERPRINT: announced})
        subject = f"partition {record.partition}"
        try:
            outcome = await self._keep_looking(arrival)
        except NotADocument:
            outcome = self._removal(arrival, "skipped")
        except DocumentError as error:
            outcome = self._failure(arrival, error)
        except PassingFault as fault:
            await report(self.log, _UNREADABLE, f"the chunk stage waits on {subject}: {fault}", subject)
            raise
        await clear(self.log, _UNREADABLE, subject)
        return outcome

    async def _keep_looking(self, arrival: _Arrival) -> Outcome:
        """A file is blamed only if it fails again after another was read: the bucket may have healed."""
        is_alone = False
        for looks_left in reversed(range(LOOKS)):
            try:
                return await self._look(arrival)
            except Changed:
                pass
            except ReadFault as fault:
                if not looks_left:
                    raise self._blame(fault, is_alone) from fault
                if looks_left == 1:
                    is_alone = await others_can_be_read(self.bucket, fault.document_id, self._last_read)
            await asyncio.sleep(SETTLE_SECONDS)
        # It is still being written. The watcher announces it again.
        return Outcome("passed")

    def _blame(self, fault: ReadFault, is_alone: bool) -> Exception:
        if not is_alone:
            return PassingFault(f"{fault}; nor can other files of {self.bucket.location} be read")
        what = f"its {META_SUFFIX} file" if fault.document_id.endswith(META_SUFFIX) else "it"
        cause = f"{what} cannot be read ({fault.reason}), and will be tried again later"
        return DocumentError(ErrorCode.UNREADABLE, cause)

    def _announcement(self, record: Record) -> DocumentArrived | DocumentRemoved | None:
        event = None if record.value is None else decode(record.value)
        if event is None:
            return None
        if not isinstance(event, DocumentArrived | DocumentRemoved):
            cause = f"a `{event.type}` event does not belong on {record.topic}"
        elif not record.key or event.document_id != record.key:
            cause = "an event's key is not its document id"
        elif (proper := partition_of(record.key, self.log.partitions)) != record.partition:
            cause = (
                f"its arrival is on partition {record.partition}, not {proper}; use the murmur2 partitioner"
            )
        else:
            return event
        raise DocumentError(ErrorCode.MALFORMED_EVENT, cause)

    async def _look(self, arrival: _Arrival) -> Outcome:
        document_id = arrival.record.key
        refuse_escape(document_id)
        is_ignored = kind_of(document_id, self.router) == "ignored"
        files = None if is_ignored else await self.bucket.stat_with_meta(document_id)
        if files is None:
            # If the watcher did not see it go, it learns from documents.status that nothing came of this.
            agreed = isinstance(arrival.event, DocumentRemoved)
            return self._removal(arrival, "deleted") if agreed else Outcome("passed")
        (entry, meta), choice = files, self.router.choose(document_id)
        found, growing = fingerprint(entry, meta, choice), arrival.event.reason == GROWING
        # A growing file is always ahead of its announcement, and the watcher will announce it again.
        if not growing:
            is_unexpected = found != getattr(arrival.event, "fingerprint", "")
            arrival.headers[FINGERPRINT] = found
            newest = max(entry.modified, meta.modified if meta else 0)
            if is_unexpected and abs(time.time() - newest) < SETTLE_SECONDS:
                raise Changed
        if meta is None and choice.requires_attributes and kind_of(document_id, self.router) == "documents":
            return self._barred(arrival)
        arrival.attributes = await self._attributes(meta, choice)
        self.limits.check_file_size(entry.size)
        request = ChunkRequest(
            document_id,
            choice.profile,
            choice.encoding,
            arrival.attributes,
            self.limits,
            choice.format,
            ocr=choice.ocr,
        )
        lane = (self.name, arrival.record.partition)
        async with fetched(self.bucket, entry, growing) as source:
            self._last_read = document_id if entry.size else self._last_read
            job = partial(cut_source, source, request, arrival.headers)
            work = partial(self.sandbox.run, job, lane, size=size_of(source))
            outcome = await self._obsolete.run(document_id, work, partial(self._fate, entry), growing=growing)
        return outcome or Outcome("passed")

    async def _fate(self, entry: Entry) -> Fate:
        now = await self.bucket.stat(entry.id)
        if now is None:
            return Fate.GONE
        return (
            Fate.CURRENT if now.fault or (now.size, now.stamp) == (entry.size, entry.stamp) else Fate.CHANGED
        )

    async def _attributes(self, meta: Entry | None, choice: Choice) -> dict[str, Any]:
        if meta is None:
            return choice.attributes
        data = await read_small(self.bucket, meta, META_BYTES) if meta.size <= META_BYTES else None
        if data is None:
            size = f"has {meta.size:,} bytes" if meta.size > META_BYTES else "unpacks to too many bytes"
            raise DocumentError(ErrorCode.INVALID_ATTRIBUTES, f"{meta.id} {size} and may have {META_BYTES:,}")
        return parse_attributes(data, choice.attributes)

    def _barred(self, arrival: _Arrival) -> Outcome:
        """Any earlier version goes too, since it may carry no more than the route's attributes."""
        outcome = self._failure(arrival, missing_attributes())
        letter_and_failure, outcome.messages = outcome.messages, self._removal(arrival, "skipped").messages
        for message in letter_and_failure:
            outcome.add(message)
        return outcome

    def _failure(self, arrival: _Arrival, error: DocumentError) -> Outcome:
        headers, attributes = arrival.headers, arrival.attributes
        return failure(self.name, arrival.record, error, onward=RAW, headers=headers, attributes=attributes)

    def _removal(self, arrival: _Arrival, reason: str) -> Outcome:
        document_id = arrival.record.key
        outcome = Outcome("skipped" if reason == "skipped" else "removed")
        removed = DocumentRemoved(document_id=document_id, reason=reason)
        outcome.add(Envelope(self.name, document_id, arrival.headers).wrap(RAW, removed))
        return outcome
