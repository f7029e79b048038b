"""The open log. Reads are short and never wait, so they run on the event loop; writes run on one thread."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Concatenate, ParamSpec, TypeVar

import orjson

from chunkmill.model.errors import PassingFault, SettingsError
from chunkmill.model.messages import Record
from chunkmill.runtimes.embedded.database import Identity, connect, faults, record_id

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

BATCH_BYTES = 512 * 1024
POLL_SECONDS = 0.05


class Store:
    def __init__(self, folder: Path, identity: Identity) -> None:
        self.folder = folder
        self.identity = identity
        with faults():
            self._reading = connect(folder)
            self._writing = connect(folder)
        self._writer = ThreadPoolExecutor(1, "chunkmill-log")
        self._waiting: dict[asyncio.Event, Mapping[int, int]] = {}
        self._ends: dict[int, int] = {}
        self._data_version = -1

    async def close(self) -> None:
        self._reading.close()
        await asyncio.wrap_future(self._writer.submit(self._writing.close))
        self._writer.shutdown()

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
        base = record_id(self.identity.streams[topic, partition], 0)
        batch, size = [], 0
        statement = "SELECT * FROM records WHERE id >= ? AND id < ? ORDER BY id"
        with faults(), closing(self._reading.execute(statement, (base + start, base + end))) as rows:
            for row_id, timestamp, key, headers, value in rows:
                batch.append(
                    Record(topic, partition, row_id - base, timestamp, key, value, orjson.loads(headers))
                )
                size += len(headers) + len(value or b"")
                if size > BATCH_BYTES:
                    break
        return batch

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
