"""What a group has yet to read. Offsets alone cannot say: markers and aborted records have them too."""

from collections.abc import Sequence

from chunkmill.model.log import Backlog
from chunkmill.model.messages import Record
from chunkmill.runtimes.kafka import reading
from chunkmill.runtimes.kafka.cluster import LATEST, Cluster


class Backlogs:
    def __init__(self, cluster: Cluster, partitions: int) -> None:
        self._cluster = cluster
        self._partitions = range(partitions)
        self._known: dict[tuple[str, str, int], tuple[range, Backlog]] = {}

    async def of(self, group: str, topic: str) -> list[Backlog]:
        cluster = self._cluster
        positions = await cluster.positions(group, topic, self._partitions)
        stable = await cluster.ends(topic, self._partitions)
        appended = await cluster.offsets(topic, self._partitions, LATEST, committed=False)
        spans = {
            part: range(positions[part].offset if part in positions else 0, end)
            for part, end in stable.items()
        }
        known = {
            part: self._known.get((group, topic, part), (range(0), Backlog(part, 0, None))) for part in spans
        }
        changed = {part: span for part, span in spans.items() if span != known[part][0]}
        unread = {part: span for part, span in changed.items() if span}
        batches = await reading.first_batches(cluster, topic, unread) if unread else {}
        for part, span in changed.items():
            known[part] = self._known[group, topic, part] = span, _measure(part, span, batches.get(part, ()))
        # What an open transaction holds may yet be committed, so it is not nothing.
        return [
            Backlog(part, backlog.events + max(0, appended[part] - stable[part]), backlog.oldest)
            for part, (_, backlog) in known.items()
        ]


def _measure(partition: int, span: range, first: Sequence[Record]) -> Backlog:
    """Exact as far as one fetch reaches. Beyond that, each offset but the closing marker counts."""
    if not first:
        return Backlog(partition, 0, None)
    beyond = span.stop - first[-1].offset - 1
    return Backlog(partition, len(first) + max(0, beyond - 1), first[0].timestamp)
