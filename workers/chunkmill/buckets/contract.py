"""What the watch and chunk stages need of a bucket."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from chunkmill.model.errors import PassingFault

META_SUFFIX = ".meta.json"
S3_SCHEME = "s3://"


@dataclass(frozen=True, slots=True)
class Entry:
    """One file. `id` is its path in the bucket, with `/`."""

    id: str
    size: int
    stamp: str
    """Changes whenever the content may have: a modification time, an ETag."""
    modified: float
    fault: str = ""
    """Why nothing more than its name is known. Reading it then raises `ReadFault`."""

    @classmethod
    def unreadable(cls, document_id: str, fault: str) -> "Entry":
        """Its stamp is no real file's, so it counts as changed now and again when it recovers."""
        return cls(document_id, 0, "unreadable", 0, fault)


class Bucket(Protocol):
    """A fault of the network or the mount is a `PassingFault`. A path that leaves the bucket, or a file
    that may not be read, is a `DocumentError`."""

    location: str
    """An absolute path or an s3:// URL."""
    notification_fault: str
    """Why `changes` misses more than it should just now, or empty. It yields None when this changes."""

    def listing(self) -> AsyncGenerator[list[Entry], None]:
        """Every file, in pages. It raises rather than end early."""

    async def stat(self, document_id: str) -> Entry | None:
        """None only if the bucket is there and the file is not."""

    async def stat_with_meta(self, document_id: str) -> tuple[Entry, Entry | None] | None:
        """A document and its .meta.json, or None as from `stat`."""

    def read(self, entry: Entry, *, growing: bool = False) -> AsyncGenerator[bytes, None]:
        """The file's bytes in pieces. Raises `Changed` if it is no longer what `entry` describes.

        A `growing` file may be written to meanwhile, and is read as far as `entry.size`. Only a file that
        is stored compressed gives more bytes than that.
        """

    async def being_written(self, document_ids: Sequence[str]) -> set[str]:
        """Those that some program is known to have open for writing."""

    def changes(self) -> AsyncGenerator[set[str] | None, None]:
        """Paths that may have changed, or None if anything may have. It may miss some, or end."""


class Changed(Exception):
    """The file was overwritten or removed during a read."""


class ReadFault(PassingFault):
    """One file could not be read. Only trying others tells whether it or the whole bucket is at fault."""

    def __init__(self, document_id: str, reason: str) -> None:
        super().__init__(f"cannot read {document_id}: {reason}")
        self.document_id = document_id
        self.reason = reason


class Replaced(PassingFault):
    """Ends a listing during which the location came to lead to another folder."""


class Unlisted(PassingFault):
    """Ends a listing that gave every file but those in `folders`, each of which comes with its reason."""

    def __init__(self, folders: Mapping[str, str]) -> None:
        named = [f"{folder} ({reason})" for folder, reason in sorted(folders.items())]
        super().__init__(f"cannot list {', '.join(named[:5])}")
        self.folders = list(folders)
