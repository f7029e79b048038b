"""The statements that change the log. Each function is one transaction."""

import time
from collections.abc import Iterable, Mapping
from sqlite3 import Connection

import orjson

from chunkmill.model.errors import Fenced
from chunkmill.model.messages import Message
from chunkmill.runtimes.embedded.database import record_id, transaction

# Many rows to a statement, because sqlite3 gives up and wins back the GIL once for each statement.
ROWS = 64
ROW_BYTES = 1024 * 1024


def append(database: Connection, messages: Iterable[tuple[int, Message]]) -> None:
    with transaction(database):
        _insert(database, messages)


def claim(database: Connection, group: str, stream: int) -> tuple[int, int]:
    """Fence the stream's old owner. Returns the new epoch and the position."""
    with transaction(database):
        [(epoch, position)] = database.execute(
            """INSERT INTO positions (name, stream, next, joined, epoch) VALUES (?, ?, 0, ?, 1)
               ON CONFLICT DO UPDATE SET epoch = epoch + 1 RETURNING epoch, next""",
            (group, stream, time.time()),
        ).fetchall()
    return epoch, position


def commit(
    database: Connection,
    messages: Iterable[tuple[int, Message]],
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


def advance(database: Connection, group: str, positions: Mapping[int, int]) -> None:
    """Move a subscribers' group on, by stream."""
    with transaction(database):
        database.executemany(
            """INSERT INTO positions (name, stream, next, joined) VALUES (?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET next = max(next, excluded.next)""",
            [(group, stream, position, time.time()) for stream, position in positions.items()],
        )


def rewind(database: Connection, group: str, positions: Mapping[int, int]) -> None:
    with transaction(database):
        database.executemany(
            """INSERT INTO positions (name, stream, next, joined) VALUES (?, ?, ?, ?)
               ON CONFLICT DO UPDATE
               SET next = excluded.next, joined = excluded.joined, epoch = epoch + 1, missed = 0""",
            [(group, stream, position, time.time()) for stream, position in positions.items()],
        )


def _insert(database: Connection, messages: Iterable[tuple[int, Message]]) -> None:
    # One timestamp for the whole transaction, so that retention and --since never cut a run.
    now = time.time()
    ends: dict[int, int] = {}
    values: list[object] = []
    size = 0
    for stream, (_, key, value, headers) in messages:
        if stream not in ends:
            (ends[stream],) = database.execute("SELECT next FROM streams WHERE id = ?", (stream,)).fetchone()
        values += (record_id(stream, ends[stream]), now, key, orjson.dumps(headers), value)
        ends[stream] += 1
        size += len(value or b"")
        if len(values) == 5 * ROWS or size > ROW_BYTES:
            _insert_rows(database, values)
            values, size = [], 0
    if values:
        _insert_rows(database, values)
    database.executemany("UPDATE streams SET next = ? WHERE id = ?", [(end, at) for at, end in ends.items()])


def _insert_rows(database: Connection, values: list[object]) -> None:
    database.execute("INSERT INTO records VALUES " + ",".join(["(?,?,?,?,?)"] * (len(values) // 5)), values)
