"""What the watch and chunk stages need of a bucket."""

from collections.abc import AsyncGenerator, Sequence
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


class Bucket(Protocol):
    """A fault of the network or the mount is a `PassingFault`. A path that leaves the bucket, or a file
    that may not be read, is a `DocumentError`."""

    location: str
    """An absolute path or an s3:// URL."""

    def listing(self) -> AsyncGenerator[list[Entry], None]:
        """Every file, in pages. It raises rather than end early."""

    async def stat(self, document_id: str) -> Entry | None:
        """None only if the bucket is there and the file is not."""

    def read(self, entry: Entry) -> AsyncGenerator[bytes, None]:
        """The file's bytes in pieces. Raises `Changed` if it is no longer what `entry` describes."""

    async def being_written(self, document_ids: Sequence[str]) -> set[str]:
        """Those that some program is known to have open for writing."""

    def changes(self) -> AsyncGenerator[set[str] | None, None]:
        """Paths that may have changed, or None if anything may have. It may miss some, or end."""


class Changed(Exception):
    """The file was overwritten or removed during a read."""


class Unlisted(PassingFault):
    """Ends a listing that gave every file but those in `folders`, which may not be read."""

    def __init__(self, folders: list[str]) -> None:
        super().__init__(f"no permission to list {', '.join(folders[:5])}")
        self.folders = folders
