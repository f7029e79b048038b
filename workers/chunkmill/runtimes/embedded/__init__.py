"""The embedded runtime: topics, groups and transactions in one SQLite file."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from chunkmill.model.errors import Fenced, PassingFault, SettingsError
from chunkmill.model.log import (
    Announcer,
    Backlog,
    Extent,
    Group,
    Log,
    Subscription,
    Survey,
    TopicMark,
    Writer,
)
from chunkmill.model.messages import SUBJECT, Message, Output, Record
from chunkmill.model.topics import CURRENT, partition_of
from chunkmill.runtimes.embedded import retention, subscriptions
from chunkmill.runtimes.embedded.database import prepare, token_in
from chunkmill.runtimes.embedded.membership import HEARTBEAT_SECONDS, join, live_members, share_of
from chunkmill.runtimes.embedded.store import (
    LogStore,
    append_records,
    claim_stream,
    commit_output,
    delete_positions,
    rewind_group,
)
from chunkmill.runtimes.locks import try_lock
from chunkmill.runtimes.partition import PartitionWorker
from chunkmill.runtimes.subscribers import AnonymousSubscription, still_running
from chunkmill.runtimes.topics import declared_topics
from chunkmill.settings import Settings
from chunkmill.stages import STAGE_SOURCES, stage_group
from chunkmill.stages.contract import Stage
from chunkmill.stages.tasks import stop_tasks

logger = logging.getLogger(__name__)

CLEAN_SECONDS = 60


@asynccontextmanager
async def open_embedded(settings: Settings, *, create: bool, bucket: str | None) -> AsyncIterator["Embedded"]:
    identity = await asyncio.to_thread(
        prepare,
        settings.state,
        create=create,
        partitions=settings.partitions,
        bucket=bucket,
        moved_from=settings.moved_from,
    )
    store = LogStore(settings.state, identity)
    poller = asyncio.create_task(store.notice_other_processes())
    try:
        yield Embedded(store, settings)
    finally:
        poller.cancel()
        await store.close()


@contextmanager
def sole_service(state: Path) -> Iterator[None]:
    """Refuse a second `up` on one state folder."""
    lock = try_lock(state / "up.lock")
    if lock is None:
        raise SettingsError(
            f"another `chunkmill up` is running on {state}; stop it, give another --state, "
            "or add capacity with `chunkmill worker STAGE`"
        )
    with lock:
        yield


@dataclass(slots=True)
class _Writer:
    store: LogStore
    stage: str
    partition: int
    epoch: int
    position: int
    base: int = 0

    async def commit(self, messages: Iterable[Output], position: int) -> None:
        streams, partition = self.store.identity.streams, self.partition
        placed = ((streams[message.topic, partition], message) for message in messages)
        source = streams[STAGE_SOURCES[self.stage], partition]
        await self.store.write(commit_output, placed, stage_group(self.stage), source, self.epoch, position)
        self.position = position


class Embedded:
    def __init__(self, store: LogStore, settings: Settings) -> None:
        self.partitions = store.identity.partitions
        self.bucket = store.identity.bucket
        self.identity = store.identity.token
        self.is_watching = False
        self._store = store
        self._settings = settings

    async def topic_identity(self, topic: str) -> str | None:
        return await asyncio.to_thread(token_in, self._store.folder)

    async def add_topic(self, topic: str) -> None:
        """Opening the log has added it already."""

    async def check_topics(self, *, create: bool) -> None:
        """They are all in one file, and so cannot differ from each other."""

    async def tombstone_seconds(self) -> float:
        return declared_topics()[CURRENT].tombstone_days * retention.DAY

    async def survey(self) -> Survey:
        store = self._store
        if store.is_replaced():
            raise SettingsError(
                f"the log in {store.folder} was deleted or replaced while it was in use, so nobody would "
                "see what this process writes; start it again"
            )
        ends = store.ends()
        return {
            topic: TopicMark(self.identity, tuple(ends[stream] for stream in store.streams(topic).values()))
            for topic in declared_topics()
        }

    async def append(self, messages: Sequence[Message]) -> None:
        def stream(message: Message) -> int:
            partition = partition_of(message.headers.get(SUBJECT, message.key), self.partitions)
            return self._store.identity.streams[message.topic, partition]

        await self._store.write(append_records, ((stream(message), message) for message in messages))

    def read(
        self, topic: str, start: Mapping[int, int] | None = None, *, follow: bool = False
    ) -> AsyncGenerator[list[Record], None]:
        return subscriptions.read(self._store, topic, start, follow)

    async def extents(self, topic: str) -> dict[int, Extent]:
        rows = self._store.query("SELECT part, first, next FROM streams WHERE topic = ? ORDER BY part", topic)
        return {partition: Extent(first, end) for partition, first, end in rows}

    async def offsets_at(self, topic: str, timestamp: float) -> dict[int, int]:
        offsets, ends = {}, self._store.ends()
        for partition, stream in self._store.streams(topic).items():
            found = self._store.first_from(stream, since=timestamp)
            offsets[partition] = found[0] if found else ends[stream]
        return offsets

    async def groups(self) -> list[Group]:
        members = live_members(self._store.folder)
        stored = self._store.query("SELECT DISTINCT name, topic FROM positions JOIN streams ON stream = id")
        topics: defaultdict[str, set[str]] = defaultdict(set)
        for name, topic in [*stored, *((member.group, member.topic) for member in members)]:
            topics[name].add(topic)
        running = Counter(member.group for member in members)
        return [Group(name, tuple(sorted(topics[name] - {""})), running[name]) for name in sorted(topics)]

    async def positions(self, group: str, topic: str) -> dict[int, int]:
        statement = """SELECT part, positions.next FROM positions JOIN streams ON stream = id
                       WHERE name = ? AND topic = ? AND (positions.next > 0 OR epoch = 0)"""
        return dict(self._store.query(statement, group, topic))

    async def rewind(self, group: str, topic: str, positions: Mapping[int, int]) -> None:
        self._require_stopped(group)
        streams = self._store.streams(topic)
        await self._store.write(rewind_group, group, {streams[part]: at for part, at in positions.items()})

    async def delete_group(self, group: str) -> None:
        self._require_stopped(group)
        await self._store.write(delete_positions, group)

    def _require_stopped(self, group: str) -> None:
        if any(member.group == group for member in live_members(self._store.folder)):
            raise still_running(group)

    async def backlog(self, group: str, topic: str) -> list[Backlog]:
        positions, ends = await self.positions(group, topic), self._store.ends()
        backlogs = []
        for partition, stream in self._store.streams(topic).items():
            # A position past the end is void: nothing here is known to have been read.
            position, end = positions.get(partition, 0), ends[stream]
            unread = position != end and self._store.first_from(stream, position if position < end else 0)
            first, oldest = unread if unread and unread[0] < end else (end, None)
            backlogs.append(Backlog(partition, end - first, oldest))
        return backlogs

    @asynccontextmanager
    async def subscription(
        self, topic: str, group: str | None, *, follow: bool
    ) -> AsyncIterator[Subscription]:
        if group is None:
            yield AnonymousSubscription(self, topic, follow)
            return
        async with join(self._store.folder, group, topic) as member:
            yield subscriptions.GroupSubscription(self._store, member, follow)

    @asynccontextmanager
    async def writer(self, stage: str, partition: int) -> AsyncIterator[Writer]:
        source = self._store.identity.streams[STAGE_SOURCES[stage], partition]
        epoch, position = await self._store.write(claim_stream, stage_group(stage), source)
        yield _Writer(self._store, stage, partition, epoch, position)

    @asynccontextmanager
    async def announcer(self) -> AsyncIterator[Announcer]:
        async with join(self._store.folder, stage_group("watch"), topic=""):
            while not (lock := try_lock(self._store.folder / "watch.lock")):
                await asyncio.sleep(HEARTBEAT_SECONDS)
            self.is_watching = True
            try:
                with lock:
                    yield self
            finally:
                self.is_watching = False

    async def run(self, stage: Stage, ready: Callable[[], None]) -> None:
        # With no broker to do it, the last stage's worker keeps the log in order.
        upkeep = asyncio.create_task(self._upkeep()) if stage.name == "publish" else None
        try:
            await _run_stage(self, self._store.folder, stage, ready)
        finally:
            if upkeep:
                upkeep.cancel()

    async def clean(self, now: float) -> None:
        """Apply retention and compaction as of `now`."""
        steps = await self._store.write(retention.clean, now, self._settings)
        while await self._store.write(lambda _: next(steps, False) is None):
            pass

    async def _upkeep(self) -> None:
        while True:
            try:
                await self.clean(time.time())
            except PassingFault as fault:
                logger.warning("retention and compaction will be tried again: %s", fault)
            await asyncio.sleep(CLEAN_SECONDS)


async def _run_stage(log: Log, state: Path, stage: Stage, ready: Callable[[], None]) -> None:
    """Keep a worker on each partition of this process's share."""
    topic = STAGE_SOURCES[stage.name]
    tasks: dict[int, asyncio.Task[None]] = {}

    async def work(partition: int) -> None:
        # Once fenced, the next look at the members says whether to take the partition back.
        with suppress(Fenced):
            worker = PartitionWorker(log, stage, partition)
            await worker.run(lambda offset: log.read(topic, {partition: offset}, follow=True))

    async with join(state, stage_group(stage.name), topic) as member:
        try:
            ready()
            while True:
                share = share_of(member, log.partitions)
                for partition in [partition for partition, task in tasks.items() if task.done()]:
                    tasks.pop(partition).result()
                await stop_tasks(*[tasks.pop(partition) for partition in tasks.keys() - share])
                tasks |= {
                    partition: asyncio.create_task(work(partition)) for partition in share - tasks.keys()
                }
                await asyncio.sleep(HEARTBEAT_SECONDS)
        finally:
            await stop_tasks(*tasks.values())
