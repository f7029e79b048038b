"""Keeps bulk work outside the pipeline until there is room, so that a fresh edit never queues behind it."""

from collections import OrderedDict, defaultdict
from math import ceil

from chunkmill.model.log import Backlog, Log
from chunkmill.model.topics import STAGE_SOURCES, partition_of, stage_group
from chunkmill.stages.watch.memory import Announcement

POLL_SECONDS = 0.2
EVENTS_PER_RUN = 4
"""Past the chunk stage a backlog counts events, so a long document takes the room of several short ones."""


async def backlogs(log: Log) -> dict[str, list[Backlog]]:
    """Asked in pipeline order, so that work which moves on meanwhile is still seen."""
    return {stage: await log.backlog(stage_group(stage), topic) for stage, topic in STAGE_SOURCES.items()}


class Pacer:
    """One queue and one allowance for each partition: a slow document holds up only its own."""

    def __init__(self, log: Log, outstanding: int) -> None:
        self._log = log
        self._allowance = ceil(outstanding / log.partitions)
        self._queues: defaultdict[int, OrderedDict[str, Announcement]] = defaultdict(OrderedDict)
        self._partition_of: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._partition_of)

    def add(self, event: Announcement) -> None:
        partition = partition_of(event.document_id, self._log.partitions)
        self._partition_of[event.document_id] = partition
        self._queues[partition][event.document_id] = event

    def waiting(self, document_id: str) -> Announcement | None:
        partition = self._partition_of.get(document_id)
        return None if partition is None else self._queues[partition][document_id]

    def discard(self, document_id: str) -> None:
        if document_id in self._partition_of:
            del self._queues[self._partition_of.pop(document_id)][document_id]

    def take_all(self) -> list[Announcement]:
        return [event for part, queue in self._queues.items() for event in self._take(part, len(queue))]

    async def take_allowed(self) -> list[Announcement]:
        load: defaultdict[int, float] = defaultdict(float)
        for stage, partitions in (await backlogs(self._log)).items():
            for backlog in partitions:
                load[backlog.partition] += backlog.events / (1 if stage == "chunk" else EVENTS_PER_RUN)
        return [
            event for part in self._queues for event in self._take(part, self._allowance - int(load[part]))
        ]

    def _take(self, partition: int, count: int) -> list[Announcement]:
        queue = self._queues[partition]
        taken = [queue.popitem(last=False)[1] for _ in range(min(count, len(queue)))]
        for event in taken:
            del self._partition_of[event.document_id]
        return taken
