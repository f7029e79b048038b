"""Opens a file as a document."""

from collections.abc import Iterator
from functools import cache
from pkgutil import resolve_name
from typing import BinaryIO

from chunkmill.model.blocks import Block, Document
from chunkmill.model.errors import SettingsError
from chunkmill.model.limits import Limits
from chunkmill.readers.decoding import choose_encoding, decoded
from chunkmill.readers.formats import FORMATS
from chunkmill.readers.kinds import identify

_resolved = cache(resolve_name)


def open_document(
    source: BinaryIO,
    name: str,
    *,
    encoding: str | None = None,
    format: str | None = None,
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
) -> Document:
    """Find the kind and the encoding of `source`, which must be seekable and stay open.

    Raises `NotADocument` for media and archives, and `DocumentError` for any other kind that we cannot read.
    """
    size = source.seek(0, 2)
    limits.check_file_size(size)
    kind = format or identify(source, name, encoding)
    if kind not in FORMATS:
        raise SettingsError(f"there is no format `{kind}`; choose from {', '.join(FORMATS)}")
    if size == 0:
        return Document(name, kind, lambda document: iter(()))
    reader = _resolved(FORMATS[kind].reader)
    if FORMATS[kind].is_binary:

        def read(document: Document) -> Iterator[list[Block]]:
            source.seek(0)
            yield from reader(source, document, limits)

        return Document(name, kind, read)
    chosen = choose_encoding(source, encoding, html=kind == "html")
    opened = Document(name, kind, lambda document: reader(decoded(source, chosen), document, limits))
    opened.encoding = chosen.name
    if chosen.doubt:
        opened.warn(chosen.doubt.code, chosen.doubt.message)
    return opened
