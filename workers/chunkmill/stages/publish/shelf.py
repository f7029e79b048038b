"""A mapping in a temporary file, for what would otherwise grow in memory with the bucket or a document."""

import sqlite3
import weakref
from collections.abc import Iterator, MutableMapping

CACHE_KILOBYTES = 512


def scratch_database(owner: object, schema: str) -> sqlite3.Connection:
    """It lasts as long as `owner`. SQLite deletes a nameless database, even if the process is killed."""
    database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    weakref.finalize(owner, database.close).atexit = False
    # One endless transaction: nothing here needs to last, so nothing is written until the cache is full.
    database.executescript(
        f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -{CACHE_KILOBYTES}; {schema}; BEGIN"
    )
    return database


class Shelf(MutableMapping[str, str]):
    def __init__(self) -> None:
        self._database = scratch_database(self, "CREATE TABLE shelf (key TEXT PRIMARY KEY, value TEXT)")

    def __getitem__(self, key: str) -> str:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value

    def get(self, key: str, default: str | None = None) -> str | None:  # type: ignore[override]
        """Most look-ups are for a new document, and an exception for each would double their cost."""
        row = self._database.execute("SELECT value FROM shelf WHERE key = ?", (key,)).fetchone()
        return default if row is None else row[0]

    def __setitem__(self, key: str, value: str) -> None:
        self._database.execute("INSERT OR REPLACE INTO shelf VALUES (?, ?)", (key, value))

    def __delitem__(self, key: str) -> None:
        if not self._database.execute("DELETE FROM shelf WHERE key = ?", (key,)).rowcount:
            raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._database.execute("SELECT key FROM shelf ORDER BY rowid"))

    def __len__(self) -> int:
        count: int = self._database.execute("SELECT count(*) FROM shelf").fetchone()[0]
        return count
