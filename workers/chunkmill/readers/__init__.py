"""Opens a file as a document: finds its format and its encoding, and hands it to that format's reader."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any, BinaryIO

from pydantic import BaseModel, ValidationError

from chunkmill.charsets import decode, detect_encoding
from chunkmill.model.blocks import Block, Document
from chunkmill.model.errors import NotADocument, SettingsError
from chunkmill.model.limits import Limits
from chunkmill.readers.controls import blocks_without_controls, pieces_without_controls
from chunkmill.readers.formats import FORMATS, IMAGE, Format
from chunkmill.readers.kinds import identify
from chunkmill.readers.ocr import OCR_ADVICE, is_image
from chunkmill.settings.files import refusal

_RECOGNISER = "chunkmill.readers.ocr.recogniser:PageRecogniser"
_resolved = cache(resolve_name)


def open_document(
    source: BinaryIO,
    name: str,
    *,
    encoding: str | None = None,
    format: str | None = None,
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
    options: Mapping[str, Mapping[str, Any]] | None = None,
    ocr: str | None = None,
) -> Document:
    """`source` must be seekable and stay open. `options` holds a table of options for each format's name.

    `ocr` turns OCR on, and names its languages, as in `eng+deu`.

    Raises `NotADocument` for media and archives, and `DocumentError` for any other kind that we cannot read.
    """
    size = source.seek(0, 2)
    limits.check_file_size(size)
    kind = _format_of(source, name, encoding, format, ocr)
    entry, own_options = _entry(kind), reader_options(kind, (options or {}).get(kind, {}))
    if size == 0 and kind != IMAGE:
        return Document(name, kind, lambda document: iter(()))
    if entry.converter:
        convert = _resolved("chunkmill.readers.converters:read_converted")
        return Document(
            name, kind, partial(convert, entry.converter, source, limits=limits, encoding=encoding)
        )
    reader = _resolved(entry.reader)
    if own_options is not None:
        reader = partial(reader, options=own_options)
    if entry.is_binary:

        def read(document: Document) -> Iterator[list[Block]]:
            source.seek(0)
            yield from blocks_without_controls(reader(source, document, limits), document)

        binary = Document(name, kind, read)
        if ocr and entry.takes_ocr:
            reader = partial(reader, recognise=_resolved(_RECOGNISER)(ocr, binary, limits))
        return binary
    chosen = detect_encoding(source, encoding, markup=entry.declares_charset)

    def read_text(document: Document) -> Iterator[list[Block]]:
        pieces = pieces_without_controls(decode(source, chosen), document)
        return blocks_without_controls(reader(pieces, document, limits), document, verbatim=entry.is_verbatim)

    opened = Document(name, kind, read_text)
    opened.encoding = chosen.name
    if chosen.warning:
        opened.warn(chosen.warning.code, chosen.warning.message)
    return opened


def _format_of(source: BinaryIO, name: str, encoding: str | None, asked: str | None, ocr: str | None) -> str:
    """An image is a document only with OCR on."""
    try:
        return identify(source, name, encoding, asked)
    except NotADocument as other:
        if not is_image(name):
            raise
        if ocr:
            return IMAGE
        raise NotADocument(other.code, f"{other.cause}; if it is a scan, {OCR_ADVICE}") from None


def reader_options(format: str, table: Mapping[str, Any]) -> BaseModel | None:
    """A format's options, checked and with their defaults, or None if its entry declares none."""
    model = _entry(format).options
    if model is None and table:
        raise SettingsError(f"the format `{format}` has no options")
    if model is None:
        return None
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise refusal(f"the options of `{format}`", model, error) from None


def _entry(format: str) -> Format:
    if format not in FORMATS:
        raise SettingsError(f"there is no format `{format}`; choose from {', '.join(FORMATS)}")
    return FORMATS[format]
