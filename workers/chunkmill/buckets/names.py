"""Paths to document ids and back. An id is valid Unicode even where the file's name is not."""

import re

from chunkmill.model.errors import DocumentError, ErrorCode

# A stray byte is written as \xNN. Where a name itself reads like that, its backslash is written as \x5c.
_ESCAPE = rb"\\(?=x(?:5c|[89a-f][0-9a-f]))"
_LOOKS_ESCAPED = re.compile(_ESCAPE)
_ESCAPED = re.compile(_ESCAPE + rb"x(..)")


def id_of(path: bytes) -> str:
    if b"\\" in path:
        path = _LOOKS_ESCAPED.sub(rb"\\x5c", path)
    return path.decode(errors="backslashreplace")


def path_of(document_id: str) -> bytes:
    return _ESCAPED.sub(lambda found: bytes([int(found[1], 16)]), document_id.encode(errors="replace"))


def refuse_escape(document_id: str) -> None:
    if document_id.startswith("/") or ".." in document_id.split("/"):
        raise DocumentError(ErrorCode.OUTSIDE_BUCKET, "this path leads outside the bucket")
