"""Says what a file is when it is not the Word file that it seemed."""

from collections.abc import Collection
from typing import BinaryIO

from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.limits import MEBI
from chunkmill.readers.kinds import OLE

ZIP_SIGNATURE = b"PK"
RTF_SIGNATURE = b"{\\rtf"

ENCRYPTED = "the file is encrypted; remove its password or protection and save it again"

# The streams that tell OLE files apart. The first match wins.
OLE_STREAMS = (
    ("EncryptedPackage", ErrorCode.ENCRYPTED, ENCRYPTED),
    ("WordDocument", ErrorCode.UNSUPPORTED_KIND, "it is an old Word file (.doc); save it as .docx"),
    ("Workbook", ErrorCode.UNSUPPORTED_KIND, "it is an old Excel workbook, not a Word file"),
    ("PowerPoint Document", ErrorCode.UNSUPPORTED_KIND, "it is an old PowerPoint file, not a Word file"),
)

ZIP_MEMBERS = {
    "xl/workbook.xml": "an Excel workbook",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "meta-inf/container.xml": "an EPUB book",
    "content.xml": "an OpenDocument file",
}


def not_a_zip(source: BinaryIO) -> DocumentError:
    source.seek(0)
    head = source.read(len(OLE))
    if head == OLE:
        return _ole_refusal(source)
    if head.startswith(ZIP_SIGNATURE):
        cause = "the Word file is cut off or damaged: its zip directory cannot be read; copy it again"
        return DocumentError(ErrorCode.MALFORMED_DOCUMENT, cause)
    if head.startswith(RTF_SIGNATURE):
        return DocumentError(ErrorCode.UNSUPPORTED_KIND, "it is RTF, not a Word file; save it as .docx")
    cause = "it is not a Word file: " + (
        "a .docx is a zip archive and this is not" if head else "it is empty"
    )
    return DocumentError(ErrorCode.UNSUPPORTED_KIND, cause)


def other_zip(members: Collection[str]) -> DocumentError:
    known = (kind for member, kind in ZIP_MEMBERS.items() if member in members)
    kind = next(known, "a zip archive with no Word document in it")
    return DocumentError(ErrorCode.UNSUPPORTED_KIND, f"it is not a Word file but {kind}")


def _ole_refusal(source: BinaryIO) -> DocumentError:
    """Directory entries are aligned, so none straddles two pieces, and a cut-off file is still recognised."""
    source.seek(0)
    found: set[str] = set()
    while piece := source.read(MEBI):
        found.update(name for name, _, _ in OLE_STREAMS if f"{name}\0".encode("utf-16-le") in piece)
    for name, code, cause in OLE_STREAMS:
        if name in found:
            return DocumentError(code, cause)
    cause = "it is an old Office file (such as .doc) or an encrypted one; save it as .docx with no password"
    return DocumentError(ErrorCode.UNSUPPORTED_KIND, cause)
