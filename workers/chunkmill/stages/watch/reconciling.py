"""Finds announcements that never took effect, because an event was lost or expired on its way."""

from collections.abc import Mapping

from chunkmill.model.log import Log
from chunkmill.model.topics import partition_of
from chunkmill.stages.publish.standings import Standing, read_standings
from chunkmill.stages.watch.clock import Clock
from chunkmill.stages.watch.pacing import backlogs

_Difference = tuple[str | None, int | None]
"""The fingerprint that was announced, and the sequence that was published."""


class Reconciler:
    def __init__(self, log: Log, clock: Clock) -> None:
        self._log = log
        self._clock = clock
        self._last_round = 0.0
        self._seen: dict[str, _Difference] = {}
        self._repeated: dict[str, _Difference] = {}

    async def compare(self, announced: Mapping[str, str]) -> tuple[list[str], dict[str, Standing]]:
        """The documents to announce again, and where every document stands."""
        unread = [backlog for stage in (await backlogs(self._log)).values() for backlog in stage]
        busy = {backlog.partition for backlog in unread if backlog.events}
        stalled = {each.partition for each in unread if each.oldest and each.oldest < self._last_round}
        self._last_round = self._clock.now()
        standings = await read_standings(self._log)
        differences = {
            document_id: (announced.get(document_id), standing and standing.sequence)
            for document_id in announced.keys() | standings.keys()
            if _differs(announced.get(document_id), standing := standings.get(document_id))
        }
        self._repeated = {name: self._repeated[name] for name in self._repeated.keys() & differences.keys()}
        again = []
        for document_id, difference in differences.items():
            partition = partition_of(document_id, self._log.partitions)
            lasting = self._seen.get(document_id) == difference and partition not in stalled
            if (lasting or partition not in busy) and not self._futile(document_id, difference):
                self._repeated[document_id] = difference
                again.append(document_id)
        self._seen = {name: differences[name] for name in differences.keys() - again}
        return again, standings

    def _futile(self, document_id: str, difference: _Difference) -> bool:
        """A repeat that was published and changed nothing, as when a worker has other routes than we do."""
        before = self._repeated.get(document_id)
        return before is not None and before[0] == difference[0] and before[1] != difference[1]


def _differs(fingerprint: str | None, standing: Standing | None) -> bool:
    if fingerprint is None:
        return standing is not None and standing.profile_hash is not None
    return standing is None or standing.fingerprint != fingerprint
