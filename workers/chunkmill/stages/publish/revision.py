"""The messages that take one document from what is live to what should be."""

import logging
import time
from collections.abc import Iterable, Iterator, MutableMapping
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import orjson

from chunkmill.model.batches import in_batches
from chunkmill.model.codec import encode
from chunkmill.model.events import DocumentFailed, DocumentRemoved, DocumentStatus, fields_as_read
from chunkmill.model.messages import FINGERPRINT, REPAIR, SERIES_BYTES, Envelope, Message, Record, sequence_of
from chunkmill.model.runs import Run
from chunkmill.model.topics import CURRENT, STATUS
from chunkmill.spool import Spool
from chunkmill.stages.contract import Outcome
from chunkmill.stages.publish.ledger import STAGE, Ledger, attributes_digest, digest
from chunkmill.stages.publish.shelf import Shelf
from chunkmill.stages.publish.survey import Survey
from chunkmill.strategies import STRATEGIES, strategy_class

logger = logging.getLogger(__name__)

CHANGE = "ce_change"
"""On chunks.current: `new` for a key that was not live, `moved` if only its position or metadata changed."""
STATUS_WARNINGS = 5


class Revision:
    """The ledger changes only at the last step, so a run that breaks midway leaves no trace in it."""

    def __init__(self, ledger: Ledger, first: Record, survey: Survey | None = None) -> None:
        """With a `survey`, what is live is taken from that and not from the ledger."""
        self._ledger = ledger
        self._survey = survey
        self._salvaged: dict[str, Any] = {}
        self._id = first.key
        self._envelope = Envelope(STAGE, first.key, first.headers)
        self._before = ledger.status(first.key)
        self._newest = self._before.sequence if self._before else 0
        # An event from another producer may have no headers. It is taken to be as new as the newest.
        sequence = sequence_of(first.headers)
        self._sequence = self._newest if sequence is None or sequence >= 2**63 else sequence
        # A repair replaces the very record that it found wrong, however high its sequence.
        if first.headers.get(REPAIR, "").endswith(f":{self._newest}"):
            self._newest = 0
        self._fingerprint = first.headers.get(FINGERPRINT, self._before.fingerprint if self._before else "")

    @property
    def superseded(self) -> bool:
        return self._sequence < self._newest

    @property
    def live_chunks(self) -> int:
        return self._before.chunk_count if self._before else 0

    def publish(self, run: Run, *, positions: bool = True) -> Outcome:
        started, completed = run.started, run.completed
        outcome = Outcome("completed", chunks=completed.chunk_count)
        records = map(fields_as_read, run.chunks())
        chunks = self._replace(records if positions else _unplaced(records, started.strategy), outcome)
        pages = self._pages(attributes_digest(started.attributes), chunks)
        if not outcome.messages and self._before and self._before.version:
            outcome.result = "unchanged"
        return self._finish(
            outcome,
            pages,
            state="published",
            version=started.version,
            profile=started.profile,
            profile_hash=started.profile_hash,
            release=started.release,
            converter=started.converter,
            title=started.title,
            chunk_count=completed.chunk_count,
            warnings=completed.warnings[:STATUS_WARNINGS],
            warning_count=sum(completed.warning_counts.values()),
        )

    def remove(self, event: DocumentRemoved) -> Outcome:
        outcome = Outcome("skipped" if event.reason == "skipped" else "removed")
        pages = self._pages("", self._replace((), outcome))
        return self._finish(outcome, pages, state="removed", removal_reason=event.reason)

    def needs_records(self, event: DocumentFailed) -> bool:
        """Whether the last good version carries other attributes than the document has now."""
        if event.attributes is None:
            return False
        return self._ledger.attributes(self._id) not in (None, attributes_digest(event.attributes))

    def fail(self, event: DocumentFailed, outcome: Outcome, records: Iterable[bytes] | None) -> Outcome:
        """Keep the last good version. If its `records` are given, they get the present attributes."""
        pages: Iterable[Message] = ()
        if records is not None and event.attributes is not None:
            chunks = self._relabel(records, event.attributes, outcome)
            pages = self._pages(attributes_digest(event.attributes), chunks)
        kept = (vars(self._before) if self._before else {}) | self._salvaged
        failed = {
            "state": "failed",
            "error": event.error,
            "failed_stage": event.stage,
            "removal_reason": None,
        }
        return self._finish(outcome, pages, **(kept | failed))

    def salvage(self, outcome: Outcome) -> Outcome:
        """Before a failure: a last good version cannot be cut again, so keep of it what is really there."""
        if not self._survey:
            return outcome
        listed, ours, sound = self._ledger.digests(self._id), Shelf(), Shelf()
        for found in self._survey.chunks(self._id):
            if found.ours:
                ours[found.key] = found.digest
            if listed.get(found.key) == found.digest:
                sound[found.key] = found.digest
        # A ledger that was lost, or that describes another version, must not cost the document its text.
        counted = self._before.chunk_count if self._before else None
        is_other = len(ours) == counted and any(key not in listed for key in ours)
        trusted = len(listed) == counted and not is_other
        kept = sound if trusted else ours
        for key in self._live():
            if key not in kept:
                outcome.add(self._envelope.raw(CURRENT, key, "chunk.removed", None))
        if counted and len(kept) < counted:
            logger.warning(
                "%s: %d of the %d chunks of its last good version are lost",
                self._id,
                counted - len(kept),
                counted,
            )
        attributes = (self._ledger.attributes(self._id) if trusted else None) or ""
        chunks = ((key, kept[key]) for key in (listed if trusted else ours) if key in kept)
        for page in self._pages(attributes, chunks):
            outcome.add(page)
            self._ledger.apply(page)
        self._salvaged = {"chunk_count": len(kept)} | (
            {"version": None, "profile_hash": None} if counted and not kept else {}
        )
        return outcome

    def _live(self) -> MutableMapping[str, str]:
        """An empty digest stands for a key that consumers may have and chunks.current lacks."""
        live = self._ledger.digests(self._id)
        if self._survey:
            live.update((key, "") for key, _ in self._ledger.chunks(self._id))
            live.update((found.key, found.digest) for found in self._survey.chunks(self._id))
        return live

    def _replace(self, records: Iterable[dict[str, Any]], outcome: Outcome) -> Iterator[tuple[str, str]]:
        """Tombstones come last, so that a consumer never lacks both the old text and the new."""
        live = self._live()
        for batch in in_batches(map(_current, records), lambda pair: len(pair[1]), SERIES_BYTES):
            changed = []
            for key, value in batch:
                before, now = live.pop(key, None), digest(value)
                if now != before:
                    changed.append(("moved" if before else "new", key, value))
                yield key, now
            for change, alike in groupby(changed, itemgetter(0)):
                parts = ((key, "chunk", value) for _, key, value in alike)
                for series in self._envelope.series(CURRENT, parts, **{CHANGE: change}):
                    outcome.add(series)
        for key in live:
            outcome.add(self._envelope.raw(CURRENT, key, "chunk.removed", None))

    def _relabel(
        self, records: Iterable[bytes], attributes: dict[str, Any], outcome: Outcome
    ) -> Iterator[tuple[str, str]]:
        rewritten, attributes = Shelf(), _in_order(attributes)
        for record in records:
            fields = orjson.loads(record) | {"attributes": attributes}
            value = encode(fields)
            rewritten[fields["key"]] = digest(value)
            outcome.add(self._envelope.raw(CURRENT, fields["key"], "chunk", value, **{CHANGE: "moved"}))
        return ((key, rewritten.get(key) or before) for key, before in self._ledger.chunks(self._id))

    def _pages(self, attributes: str, chunks: Iterator[tuple[str, str]]) -> Spool[Message]:
        pages: Spool[Message] = Spool()
        for page in self._ledger.revised_pages(self._id, self._envelope, attributes, chunks):
            pages.append(page, len(page.value or b""))
        return pages

    def _finish(self, outcome: Outcome, pages: Iterable[Message], **fields: Any) -> Outcome:
        fields |= {"document_id": self._id, "sequence": self._sequence, "fingerprint": self._fingerprint}
        if self._survey:
            self._survey.mark_revised(self._id)
        status = DocumentStatus(**fields | {"updated_at": time.time()})
        for message in chain(pages, [self._envelope.wrap(STATUS, status)]):
            outcome.add(message)
            self._ledger.apply(message)
        return outcome


def _current(fields: dict[str, Any]) -> tuple[str, bytes]:
    """A chunk's key and value on chunks.current."""
    del fields["version"]
    fields["attributes"] = _in_order(fields["attributes"])
    return fields["key"], encode(fields)


def _unplaced(records: Iterable[dict[str, Any]], strategy: str) -> Iterator[dict[str, Any]]:
    """Without whatever an edit earlier in the document would change."""
    paths: list[tuple[str, ...]] = [("index",), ("span",), ("pages",)]
    if strategy in STRATEGIES:
        paths += [("chunk", *path.split(".")) for path in strategy_class(strategy).positions]
    for fields in records:
        for path in paths:
            _drop(fields, *path)
        yield fields


def _drop(value: object, name: str, *deeper: str) -> None:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict) and deeper:
            _drop(item.get(name), *deeper)
        elif isinstance(item, dict):
            item.pop(name, None)


def _in_order(attributes: dict[str, Any]) -> dict[str, Any]:
    """Reordering the keys of a .meta.json file is no change."""
    return orjson.loads(orjson.dumps(attributes, option=orjson.OPT_SORT_KEYS)) if attributes else attributes
