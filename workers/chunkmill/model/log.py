"""What a runtime offers. The embedded log and Kafka both implement it, under one contract suite.

Topic and group names are without the prefix. Reads see committed records only. Offsets grow but may have
gaps. A fault of the broker or the disk is a `PassingFault`.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass
from typing import Protocol

from chunkmill.model.errors import DocumentError
from chunkmill.model.events import Event
from chunkmill.model.messages import Message, Output, Record


@dataclass(frozen=True, slots=True)
class Extent:
    """A partition holds offsets from `first` up to `end`. Retention raises `first`; compaction does not."""

    first: int
    end: int


@dataclass(frozen=True, slots=True)
class TopicMark:
    """Which topic has this name now, and where each partition ends, counting open transactions."""

    id: str
    ends: tuple[int, ...]


Survey = dict[str, TopicMark]


@dataclass(frozen=True, slots=True)
class Backlog:
    """What a group has yet to read in one partition. Caught up is 0 events and no `oldest`."""

    partition: int
    events: int
    oldest: float | None
    """The timestamp of the first unread record."""


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    topics: tuple[str, ...]
    members: int
    """How many consumers are running in it now."""


class Writer(Protocol):
    """One stage's hold on one partition."""

    position: int
    """The offset to go on from, read after the previous owner was fenced. 0 if the stored one is void."""
    base: int
    """What to add to an offset so that it exceeds those of any earlier topic of the same name."""

    async def commit(self, messages: Iterable[Output], position: int) -> None:
        """Write to this partition number of each message's topic and move the position: all or nothing."""


class Announcer(Protocol):
    """The active watcher's right to write. It raises `Fenced` once another watcher has taken over."""

    async def append(self, messages: Sequence[Message]) -> None: ...


class Subscription(Protocol):
    """Membership of a consumer group, or an anonymous reader from the start if there is no group."""

    identity: str
    """Of the topic that is being read, at the latest from the first batch on."""

    def batches(self, wait: float | None = None) -> AsyncGenerator[list[Record], None]:
        """Each batch is from one partition. Without `follow` it stops at the ends that it first saw.

        A partition is handed to another member when the caller is back for the next batch, so commit first.
        With `wait`, an empty batch comes after that many idle seconds, and after a partition was lost.
        """

    async def holds(self, partition: int) -> bool:
        """False once it has been lost since its last batch. Its unfinished records must then be dropped."""

    async def commit(self, positions: Mapping[int, int]) -> None:
        """Store the next offset to read, by partition. Partitions that have moved away are left alone."""


class Log(Protocol):
    partitions: int
    bucket: str | None
    """The bucket that this log belongs to, once a watcher or `topics create` has named it."""
    identity: str
    """Of the log that was opened. It differs once a log has been wiped and made again."""

    async def topic_identity(self, topic: str) -> str | None:
        """Asked afresh at each call. It differs once the topic, or the whole log, has been made again.

        None while the topic is missing.
        """

    async def add_topic(self, topic: str) -> None:
        """Create an optional topic if it is missing. A `SettingsError` says so if that is refused."""

    async def append(self, messages: Sequence[Message]) -> None:
        """Write each message to the partition of its `ce_subject` header, or else of its key."""

    def read(
        self, topic: str, start: Mapping[int, int] | None = None, *, follow: bool = False
    ) -> AsyncGenerator[list[Record], None]:
        """Batches, each from one partition, of the partitions in `start` (default: all, from the first).

        Without `follow` it stops at the ends that it first saw.
        """

    async def extents(self, topic: str) -> dict[int, Extent]: ...

    async def tombstone_seconds(self) -> float:
        """How long chunks.current really keeps a tombstone."""

    async def survey(self) -> Survey:
        """Every topic that exists, asked afresh."""

    async def offsets_at(self, topic: str, timestamp: float) -> dict[int, int]:
        """Each partition's first offset written at or after `timestamp`, or its end."""

    async def groups(self) -> list[Group]:
        """The groups that have members or stored positions, stages included. Watchers have no topic."""

    async def positions(self, group: str, topic: str) -> dict[int, int]:
        """The stored positions. A partition that the group never committed is absent."""

    async def rewind(self, group: str, topic: str, positions: Mapping[int, int]) -> None:
        """Set a group's positions. A `SettingsError` says so if its consumers must stop first."""

    async def delete_group(self, group: str) -> None:
        """Forget its positions on every topic. A `SettingsError` says so if its consumers must stop first."""

    async def backlog(self, group: str, topic: str) -> list[Backlog]: ...

    def subscription(
        self, topic: str, group: str | None, *, follow: bool
    ) -> AbstractAsyncContextManager[Subscription]:
        """Raises `RebuildRequired`, here or from `batches`, if records or tombstones that the group had yet
        to read have expired. A `rewind` clears that."""

    def writer(self, stage: str, partition: int) -> AbstractAsyncContextManager[Writer]:
        """Take a stage's partition, fencing whoever had it."""

    def announcer(self) -> AbstractAsyncContextManager[Announcer]:
        """Wait until this process is the one active watcher."""


async def events_on(
    log: Log, topic: str, start: Mapping[int, int] | None = None
) -> AsyncIterator[tuple[Record, Event]]:
    """Up to the present end. Another producer's malformed record holds no state, so it is passed over."""
    async with aclosing(log.read(topic, start)) as batches:
        async for batch in batches:
            for record in batch:
                try:
                    event = record.event()
                except DocumentError:
                    continue
                if event:
                    yield record, event
