"""The open log, and the statements that read and change it.

Reads are short and never wait, so they run on the event loop. Each change is one transaction, in a function
that `LogStore.write` runs on the one writing thread.
"""

import asyncio
import os
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Concatenate, ParamSpec, TypeVar

from chunkmill.model.errors import Fenced, PassingFault, SettingsError
from chunkmill.model.messages import Output, Record, Series
from chunkmill.runtimes.embedded.blocks import HEADER_BYTES, BlockWriter, block_id, last_id, unpacked
from chunkmill.runtimes.embedded.database import FILE_NAME, Identity, connect, faults, transaction
from chunkmill.runtimes.topics import declared_topics

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

BATCH_BYTES = 512 * 1024
POLL_SECONDS = 0.05


class LogStore:
    def __init__(self, folder: Path, identity: Identity) -> None:
        self.folder = folder
        self.identity = identity
        with faults():
            self._reading = connect(folder)
            self._writing = connect(folder)
            self._file = (folder / FILE_NAME).stat()
        self._writer = ThreadPoolExecutor(1, "chunkmill-log")
        self._waiting: dict[asyncio.Event, Mapping[int, int]] = {}
        self._ends: dict[int, int] = {}
        self._data_version = -1

    async def close(self) -> None:
        self._reading.close()
        await asyncio.wrap_future(self._writer.submit(self._writing.close))
        self._writer.shutdown()

    def is_replaced(self) -> bool:
        """SQLite goes on with a file that has lost its name."""
        try:
            return not os.path.samestat(self._file, (self.folder / FILE_NAME).stat())
        except FileNotFoundError:
            return True

    def streams(self, topic: str) -> dict[int, int]:
        """The topic's streams by partition."""
        if (topic, 0) not in self.identity.streams:
            raise SettingsError(f"there is no topic `{topic}`")
        return {part: self.identity.streams[topic, part] for part in range(self.identity.partitions)}

    def query(self, statement: str, *parameters: object) -> list[Any]:
        with faults():
            return self._reading.execute(statement, parameters).fetchall()

    async def write(
        self,
        change: Callable[Concatenate[Connection, Arguments], Value],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Value:
        value = await asyncio.wrap_future(self._writer.submit(change, self._writing, *arguments, **named))
        self._wake()
        return value

    def fetch(self, topic: str, partition: int, start: int, end: int) -> list[Record]:
        """The first batch of the records from `start` up to `end`."""
        stream, size = self.identity.streams[topic, partition], 0
        batch: list[Record] = []
        # A block may begin with records that have expired.
        statement = """SELECT timestamp, data, max(?1, (SELECT first FROM streams WHERE id = ?2)) FROM blocks
                       WHERE id BETWEEN ?3 AND ?4 ORDER BY id"""
        bounds = start, stream, block_id(stream, start), last_id(stream)
        with faults(), closing(self._reading.execute(statement, bounds)) as rows:
            for timestamp, data, first in rows:
                for offset, key, headers, value in unpacked(data):
                    if first <= offset < end:
                        batch.append(Record(topic, partition, offset, timestamp, key, value, headers))
                        size += HEADER_BYTES + len(value or b"")
                if size > BATCH_BYTES or offset >= end - 1:
                    break
        return batch

    def first_from(self, stream: int, position: int = 0, since: float = 0) -> tuple[int, float] | None:
        """The first offset from `position` on that was written at or after `since`, and its timestamp."""
        rows = self.query(
            """SELECT max(start, ?1, (SELECT first FROM streams WHERE id = ?2)), timestamp FROM blocks
               WHERE id BETWEEN ?3 AND ?4 AND timestamp >= ?5 ORDER BY id LIMIT 1""",
            *(position, stream, block_id(stream, position), last_id(stream), since),
        )
        return rows[0] if rows else None

    def ends(self) -> dict[int, int]:
        """Every stream's next offset."""
        [(version,)] = self.query("PRAGMA data_version")
        if version != self._data_version:
            self._ends = dict(self.query("SELECT id, next FROM streams"))
            self._data_version = version
        return self._ends

    async def wait(self, positions: Mapping[int, int], seconds: float | None = None) -> None:
        """Return once one of these streams has grown past its position, or after `seconds`."""
        grown = asyncio.Event()
        self._waiting[grown] = positions
        try:
            self._wake()
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await grown.wait()
        finally:
            del self._waiting[grown]

    async def notice_other_processes(self) -> None:
        """SQLite cannot tell one process of another's commit, so ask it often; that costs microseconds."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self._wake()

    def _wake(self) -> None:
        with suppress(PassingFault):
            ends = self.ends() if self._waiting else {}
            for grown, positions in self._waiting.items():
                for stream, position in positions.items():
                    if ends[stream] > position:
                        grown.set()


def append_records(database: Connection, messages: Iterable[tuple[int, Output]]) -> None:
    with transaction(database):
        _insert(database, messages)


def claim_stream(database: Connection, group: str, stream: int) -> tuple[int, int]:
    """Fence the stream's old owner. Returns the new epoch and the position, or 0 if that is past the end."""
    with transaction(database):
        database.execute(
            """INSERT INTO positions (name, stream, next, joined, epoch) VALUES (?, ?, 0, ?, 1)
               ON CONFLICT (name, stream) DO UPDATE SET epoch = epoch + 1,
                   next = iif(next > (SELECT streams.next FROM streams WHERE id = stream), 0, next)""",
            (group, stream, time.time()),
        )
        [(epoch, position)] = database.execute(
            "SELECT epoch, next FROM positions WHERE name = ? AND stream = ?", (group, stream)
        ).fetchall()
    return epoch, position


def commit_output(
    database: Connection,
    messages: Iterable[tuple[int, Output]],
    group: str,
    stream: int,
    epoch: int,
    position: int,
) -> None:
    with transaction(database):
        moved = database.execute(
            "UPDATE positions SET next = ? WHERE name = ? AND stream = ? AND epoch = ?",
            (position, group, stream, epoch),
        )
        if not moved.rowcount:
            raise Fenced("another worker has taken the partition")
        _insert(database, messages)


def advance_group(database: Connection, group: str, positions: Mapping[int, int]) -> None:
    """Move a subscribers' group on, by stream."""
    with transaction(database):
        database.executemany(
            """INSERT INTO positions (name, stream, next, joined) VALUES (?, ?, ?, ?)
               ON CONFLICT (name, stream) DO UPDATE SET next = max(next, excluded.next)""",
            [(group, stream, position, time.time()) for stream, position in positions.items()],
        )


def rewind_group(database: Connection, group: str, positions: Mapping[int, int]) -> None:
    with transaction(database):
        database.executemany(
            """INSERT INTO positions (name, stream, next, joined) VALUES (?, ?, ?, ?)
               ON CONFLICT (name, stream) DO UPDATE
               SET next = excluded.next, joined = excluded.joined, epoch = epoch + 1, missed = 0""",
            [(group, stream, position, time.time()) for stream, position in positions.items()],
        )


def delete_positions(database: Connection, group: str) -> None:
    with transaction(database):
        database.execute("DELETE FROM positions WHERE name = ?", (group,))


def _insert(database: Connection, messages: Iterable[tuple[int, Output]]) -> None:
    # One timestamp for the whole transaction, so that retention and --since never cut a run.
    now = time.time()
    ends: dict[int, int] = {}
    writers: dict[int, BlockWriter] = {}
    for stream, output in messages:
        if stream not in ends:
            (ends[stream],) = database.execute("SELECT next FROM streams WHERE id = ?", (stream,)).fetchone()
            compacted = declared_topics()[output.topic].compacted
            writers[stream] = BlockWriter(database, stream, now, compacted=compacted)
        if isinstance(output, Series):
            writers[stream].add_series(ends[stream], output)
            ends[stream] += len(output.keys)
        else:
            writers[stream].add((ends[stream], output.key, output.headers, output.value))
            ends[stream] += 1
    for stream, writer in writers.items():
        writer.flush()
        database.execute("UPDATE streams SET next = ? WHERE id = ?", (ends[stream], stream))
