"""What kind of file this is. Its name is a hint, and its content decides."""

import re
from typing import BinaryIO

from chunkmill.model.errors import DocumentError, ErrorCode, NotADocument
from chunkmill.readers.decoding import marked_encoding, read_at, wide_encoding
from chunkmill.readers.formats import FORMATS
from chunkmill.readers.names import MEDIA, OTHER, claim_of, extension_of

SNIFFED_BYTES = 16 * 1024
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
CONTROL_BYTES = bytes([*range(9), *range(14, 26), *range(28, 32)])

_PROLOGUE = r"\s*+(?:(?:<\?xml[^>]*+>|<!--(?:[^-]|-(?!->))*-->)\s*+){0,8}"
HTML_PAGE = re.compile(_PROLOGUE + r"<(?:!doctype\s+html|html|head|body)[\s>]", re.I)
HTML_TAG = re.compile(
    r"</[a-z][a-z0-9]*>|<(?:p|br|hr|h[1-6]|div|pre|table|li|img|meta|script|style|title|!--)[\s/>]", re.I
)
SVG = re.compile(_PROLOGUE + r"<(?:!doctype\s+)?svg[\s>]", re.I)
FOREIGN_TEXT = {
    "an RTF file": re.compile(r"\{\\rtf"),
    "a PostScript file": re.compile(r"%!PS"),
    "an XML file": re.compile(r"\s*+<\?xml\s"),
    "a MIME message or web archive": re.compile(r"MIME-Version:|From: <Saved by", re.I),
}
MARKDOWN_OPENING = re.compile(r"\s*+#{1,6} \S.*\n\n|---\n[\w-]+:.*\n(?:.*\n){0,50}?---\n")
MARKDOWN_SIGN = re.compile(
    r"\n\n#{1,6} \S|\n#{2,6} \S|\n```|\n\|? ?:?-++:? ?\| ?:?-|\]\((?:https?://|#|\./)|\A#{1,6} \S"
)


def identify(source: BinaryIO, name: str, encoding: str | None = None) -> str:
    """The format of `source`, or an error that says what it is instead."""
    head, claim = read_at(source, 0)[:SNIFFED_BYTES], claim_of(name)
    if claim in FORMATS and not FORMATS[claim].is_sniffed:
        return claim
    if not head:
        if claim == MEDIA:
            raise _skipped(f"an empty .{extension_of(name)} file")
        return claim if claim and claim != OTHER else "text"
    if head.startswith(ZIP):
        return "docx" if claim == "docx" else _zip_format(source, name)
    if head.startswith(OLE) and claim != OTHER:
        return "docx"
    if head.lstrip().startswith(b"%PDF-") or (claim == "pdf" and b"%PDF-" in head[:1024]):
        return "pdf"
    text = _as_text(head, encoding, claim)
    return _binary_format(head, name) if text is None else _text_format(text, name)


def _as_text(head: bytes, named: str | None, claim: str | None) -> str | None:
    """Enough of the text to see its markup, which is ASCII in any encoding; None if it is not text."""
    if marked := marked_encoding(head):
        return head.decode(marked, "replace").lstrip("\ufeff")
    filled = head.rstrip(b"\0") if len(head) < SNIFFED_BYTES else head
    controls = len(filled) - len(filled.translate(None, CONTROL_BYTES))
    # Text may begin as a signature does ("BMW", "ID3 tags"), so a signature needs a second witness.
    if (controls or claim == MEDIA or b"\0" in head) and _signature(head) and not wide_encoding(head):
        return None
    if wide := wide_encoding(head):
        return head.decode(wide, "replace")
    if not filled or (controls > max(1, len(head) // 50) and not named):
        return None
    return head.decode(named or "utf-8", "replace")


def _text_format(text: str, name: str) -> str:
    claim = claim_of(name)
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    if HTML_PAGE.match(text):
        return "markdown" if claim == "markdown" and _looks_like_markdown(text, 2) else "html"
    if claim == "html" and text.lstrip().startswith("<") and HTML_TAG.search(text):
        return "html"
    if claim != "markdown" and SVG.match(text):
        raise _skipped("an image (svg)")
    if claim == OTHER:
        raise _unsupported(f"a .{extension_of(name)} file")
    for kind, opening in FOREIGN_TEXT.items():
        if opening.match(text):
            raise _unsupported(kind)
    if claim == "markdown" or _looks_like_markdown(text, 2 if claim in ("text", "html") else 1):
        return "markdown"
    if claim == MEDIA:
        raise _skipped(f"a .{extension_of(name)} file")
    return "html" if (claim == "html" or HTML_TAG.match(text.lstrip())) and HTML_TAG.search(text) else "text"


def _looks_like_markdown(text: str, signs: int) -> bool:
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    return bool(MARKDOWN_OPENING.match(text)) or len(MARKDOWN_SIGN.findall(text)) >= signs


def _zip_format(source: BinaryIO, name: str) -> str:
    import zipfile

    try:
        with zipfile.ZipFile(source) as package:
            members = set(package.namelist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        members = set()
    office = "[Content_Types].xml" in members
    if office and any(member.startswith("word/") for member in members):
        return "docx"
    if claim_of(name) == OTHER:
        raise _unsupported(f"a .{extension_of(name)} file")
    if office or "mimetype" in members:
        raise _unsupported("a spreadsheet, a presentation, an OpenDocument file or an e-book")
    raise _skipped("an archive (zip)")


def _binary_format(head: bytes, name: str) -> str:
    claim, found = claim_of(name), _signature(head)
    if found and claim_of(f"file.{found}") == MEDIA:
        raise _skipped(f"a {found} file")
    if claim == MEDIA:
        raise _skipped(f"a .{extension_of(name)} file")
    if claim in FORMATS and FORMATS[claim].is_binary and not found:
        return claim  # Damaged, and its reader can say how.
    if claim == OTHER:
        raise _unsupported(f"a .{extension_of(name)} file")
    raise _unsupported(f"a {found} file" if found else "binary data")


def _signature(head: bytes) -> str | None:
    import filetype

    try:
        extension: str | None = filetype.guess_extension(head)
    except IndexError:  # Some of its matchers read past the end of a short file.
        return None
    return extension


def _skipped(kind: str) -> NotADocument:
    return NotADocument(ErrorCode.UNSUPPORTED_KIND, f"it is {kind}, not a document")


def _unsupported(kind: str) -> DocumentError:
    *others, last = (format.title for format in FORMATS.values())
    cause = f"it is {kind}; chunkmill reads {', '.join(others)} and {last}"
    return DocumentError(ErrorCode.UNSUPPORTED_KIND, cause)
