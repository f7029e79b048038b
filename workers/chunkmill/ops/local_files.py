"""Files named on the command line or through the API, treated as they would be in a bucket."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from chunkmill.buckets.attributes import META_BYTES, parse_attributes
from chunkmill.buckets.contract import META_SUFFIX
from chunkmill.buckets.names import id_of
from chunkmill.model.blocks import Document
from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.events import RunEvent
from chunkmill.model.limits import Limits
from chunkmill.profiles import Choice
from chunkmill.readers import open_document
from chunkmill.readers.kinds import is_media, is_temporary
from chunkmill.stages.cutting import Order, check_file_size
from chunkmill.stages.direct import run_stages


@dataclass(frozen=True, slots=True)
class LocalFile:
    path: Path
    document_id: str

    @classmethod
    def under(cls, root: Path, path: Path) -> "LocalFile":
        """The id is the path from `root`, or the name of a file outside it."""
        # The file itself may be a link: a bucket knows it by the link's name.
        located, root = path.parent.resolve() / path.name, root.resolve()
        relative = located.relative_to(root) if located.is_relative_to(root) else Path(path.name)
        return cls(path, id_of(os.fsencode(relative.as_posix())))

    def events(self, choice: Choice, limits: Limits, *, enrich: bool = True) -> Iterator[RunEvent]:
        with self._opened(limits) as source:
            order = Order(self.document_id, choice.profile, choice.encoding, self._attributes(choice), limits)
            yield from run_stages(source, order, enrich=enrich)

    @contextmanager
    def document(self, encoding: str | None, limits: Limits) -> Iterator[Document]:
        with self._opened(limits) as source:
            yield open_document(source, self.document_id, encoding=encoding, limits=limits)

    @contextmanager
    def _opened(self, limits: Limits) -> Iterator[BinaryIO]:
        try:
            source = self.path.open("rb")
        except OSError as error:
            raise DocumentError(ErrorCode.UNREADABLE, str(error.strerror), str(self.path)) from None
        try:
            with source, _seekable(source) as seekable:
                check_file_size(os.fstat(seekable.fileno()).st_size, limits)
                yield seekable
        except DocumentError as error:
            raise error.about(self.document_id) from None

    def _attributes(self, choice: Choice) -> dict[str, Any]:
        try:
            with self.path.with_name(self.path.name + META_SUFFIX).open("rb") as meta:
                return parse_attributes(meta.read(META_BYTES + 1), choice.attributes)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENAMETOOLONG):
                return choice.attributes
            cause = f"its {META_SUFFIX} file cannot be read: {error.strerror}"
            raise DocumentError(ErrorCode.INVALID_ATTRIBUTES, cause) from None


@contextmanager
def _seekable(source: BinaryIO) -> Iterator[BinaryIO]:
    """A pipe such as /dev/stdin is copied first, because a document is read more than once."""
    if source.seekable():
        yield source
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(source, copy)
        copy.seek(0)
        yield copy


def local_files(paths: Iterable[Path], root: Path) -> Iterator[LocalFile]:
    """A folder stands for the documents in it. One outside `root` is the root of their ids."""
    for path in paths:
        if not path.is_dir():
            yield LocalFile.under(root, path)
            continue
        base = root if path.resolve().is_relative_to(root.resolve()) else path
        for inner in sorted(path.rglob("*")):
            name = inner.relative_to(path).as_posix()
            if inner.is_file() and not (is_temporary(name) or is_media(name) or name.endswith(META_SUFFIX)):
                yield LocalFile.under(base, inner)
