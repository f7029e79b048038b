"""How records are stored: neighbours from one transaction share a compressed block.

A block's `data` is one zstd frame. It holds a line of JSON, with each record's offset, key, headers and the
length of its value (null for a tombstone), and then the values. A `Series` has one item in that line: its
first offset, its keys, the shared headers, the lengths, the types and its first number. The other columns
repeat what retention and compaction need, so that they seldom unpack a block.
"""

import sys
from collections.abc import Iterable, Sequence
from itertools import count
from sqlite3 import Connection

import orjson

from chunkmill.model.errors import SettingsError
from chunkmill.model.messages import Series, headers_of_each

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A stream is one partition of one topic. A block's id is its stream's id and then its last offset, so a
# partition's blocks lie together and in order with no index to keep up.
OFFSET_BITS = 44
BLOCK_BYTES = 256 * 1024
HEADER_BYTES = 500

TABLE = """CREATE TABLE blocks (
    id INTEGER PRIMARY KEY, start INTEGER NOT NULL, count INTEGER NOT NULL, tombstones INTEGER NOT NULL,
    timestamp REAL NOT NULL, keys TEXT, data BLOB NOT NULL)"""

_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: 1,
}

Entry = tuple[int, str, dict[str, str], bytes | None]
"""A record's offset, key, headers and value."""


def block_id(stream: int, offset: int) -> int:
    return (stream << OFFSET_BITS) + offset


def last_id(stream: int) -> int:
    return block_id(stream + 1, -1)


class BlockWriter:
    """Stores entries of one stream and one timestamp, which must come in the order of their offsets."""

    def __init__(self, database: Connection, stream: int, timestamp: float, *, compacted: bool) -> None:
        self._database, self._stream, self._timestamp = database, stream, timestamp
        self._compacted = compacted
        self._clear()

    def add(self, entry: Entry) -> None:
        offset, key, headers, value = entry
        self._index.append((offset, key, headers, None if value is None else len(value)))
        self._hold(offset, [key], [] if value is None else [value])

    def add_series(self, offset: int, series: Series) -> None:
        sizes = list(map(len, series.values))
        self._index.append((offset, series.keys, series.headers, sizes, series.types, series.first_number))
        self._hold(offset, series.keys, series.values)

    def write(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self.add(entry)
        self.flush()

    def flush(self) -> None:
        if not self._index:
            return
        data = zstd.compress(b"".join([orjson.dumps(self._index), b"\n", *self._values]), options=_OPTIONS)
        keys = None
        if self._compacted:
            # Escaped, because SQLite's JSON functions end a string at a NUL.
            keys = orjson.dumps([key.encode("unicode_escape").decode() for key in self._keys]).decode()
        place = block_id(self._stream, self._last), self._index[0][0]
        self._database.execute(
            "INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?)",
            (*place, len(self._keys), len(self._keys) - len(self._values), self._timestamp, keys, data),
        )
        self._clear()

    def _clear(self) -> None:
        self._index: list[tuple[object, ...]] = []
        self._keys: list[str] = []
        self._values: list[bytes] = []
        self._size = self._last = 0

    def _hold(self, offset: int, keys: Sequence[str], values: Sequence[bytes]) -> None:
        self._keys += keys
        self._values += values
        self._last = offset + len(keys) - 1
        self._size += HEADER_BYTES * len(keys) + sum(map(len, values))
        if self._size > BLOCK_BYTES:
            self.flush()


def unpacked(data: bytes) -> list[Entry]:
    try:
        whole = zstd.decompress(data)
    except zstd.ZstdError as error:
        raise SettingsError(f"the embedded log is damaged ({error}); restore it from a backup") from None
    at = whole.index(b"\n") + 1
    entries: list[Entry] = []
    for offset, key, headers, size, *series in orjson.loads(whole[:at]):
        if series:
            values = [whole[at : (at := at + one)] for one in size]
            entries += zip(count(offset), key, headers_of_each(headers, *series), values)
        else:
            entries.append((offset, key, headers, None if size is None else whole[at : (at := at + size)]))
    return entries
