"""Holds back a change until the file has stopped changing."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from math import inf

from chunkmill.buckets.contract import META_SUFFIX, Bucket
from chunkmill.settings.watch import WatchSettings
from chunkmill.stages.watch.clock import Clock
from chunkmill.stages.watch.survey import Sighting

SHORTEST_WAIT = 0.05
Changes = dict[str, Sighting | None]
"""None is a file that is gone."""


@dataclass(slots=True)
class _Wait:
    sighting: Sighting | None
    since: float
    next_look: float


class Settling:
    """A change has settled when two looks agree. File times are not trusted for that, since a file server
    has its own clock and a deleted .meta.json has no time at all; only a new file that is plainly old
    is spared the second look."""

    def __init__(self, bucket: Bucket, settings: WatchSettings, clock: Clock) -> None:
        self._bucket = bucket
        self._settings = settings
        self._clock = clock
        self._waits: dict[str, _Wait] = {}

    @property
    def waiting(self) -> Changes:
        return {document_id: wait.sighting for document_id, wait in self._waits.items()}

    @property
    def next_look(self) -> float:
        return min((wait.next_look for wait in self._waits.values()), default=inf)

    def forget(self, document_id: str) -> None:
        self._waits.pop(document_id, None)

    def take_due(self) -> set[str]:
        now = self._clock.elapsed()
        due = {document_id for document_id, wait in self._waits.items() if wait.next_look <= now}
        for document_id in due:
            self._waits[document_id].next_look = now + max(self._settings.settle_seconds, SHORTEST_WAIT)
        return due

    async def settled(self, changes: Mapping[str, Sighting | None], known: Container[str]) -> Changes:
        """The changes that may be announced. The others wait for another look."""
        now, patience = self._clock.elapsed(), self._settings.open_seconds
        long_ago = self._clock.now() - max(patience, self._settings.settle_seconds)
        quiet: Changes = {}
        maybe_open = []
        for document_id, sighting in changes.items():
            recent = sighting is not None and sighting.modified > long_ago
            wait = self._waits.get(document_id)
            plainly_old = not (wait or recent or document_id in known)
            if wait is None or wait.sighting != sighting:
                wait = self._waits[document_id] = _Wait(sighting, now, now + self._settings.settle_seconds)
            if plainly_old or now >= wait.since + self._settings.settle_seconds:
                quiet[document_id] = sighting
                if recent and now < wait.since + patience:
                    maybe_open += [document_id, document_id + META_SUFFIX]
        for path in await self._bucket.being_written(maybe_open) if maybe_open else ():
            quiet.pop(path.removesuffix(META_SUFFIX), None)
        for document_id in quiet:
            del self._waits[document_id]
        return quiet
