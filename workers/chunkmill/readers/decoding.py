"""Bytes to text: which encoding a file has, and its text in pieces."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import IncrementalNewlineDecoder
from typing import BinaryIO

from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.events import Notice

PIECE_BYTES = 64 * 1024
ADVICE = "name the right one with `encoding` in the route or the profile"

# UTF-32 stands first because its little-endian mark begins with that of UTF-16.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# A page that declares the left one is written in the right one, and browsers read it so.
SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "big5": "cp950",
}
WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
DECLARATION = re.compile(
    rb"""<(?:meta\s[^<>]{0,200}?charset|\?xml\s[^<>]{0,200}?encoding)\s*=[\s"']*([\w.:-]{1,40})""", re.I
)
JIS_ESCAPE = re.compile(rb"\x1b\$[@B]")
STRAY_BYTES = "chunkmill.stray_bytes"


@dataclass(frozen=True, slots=True)
class Encoding:
    name: str
    doubt: Notice | None = None
    """The warning to give, if it may be wrong."""
    errors: str = "strict"


def choose_encoding(source: BinaryIO, named: str | None, *, html: bool) -> Encoding:
    """In order: a byte order mark, the user's word, UTF-8 if all of it is, a page's word, a guess."""
    head = read_at(source, 0)
    if marked := marked_encoding(head):
        stray = marked == "utf-8" and _first_bad_byte(source, marked) is not None
        return _mostly_utf8() if stray else Encoding(marked)
    wide = None if named and named not in ("utf-16", "utf-32") else wide_encoding(head)
    if named:
        return Encoding(wide) if wide else _named(codecs.lookup(named).name, head)
    if wide:
        return _guessed(wide)
    bad = _first_bad_byte(source, "utf-8")
    if bad is None:
        seven_bit_japanese = JIS_ESCAPE.search(head) and _first_bad_byte(source, "iso2022_jp_ext") is None
        return _guessed("iso2022_jp_ext") if seven_bit_japanese else Encoding("utf-8")
    if html and (declared := _declared(head)) and _first_bad_byte(source, declared) is None:
        return Encoding(declared)
    return _guess(source, bad)


def decoded(source: BinaryIO, encoding: Encoding) -> Iterator[str]:
    """The text with no byte order mark and `\\n` line ends. Several passes may share `source`."""
    decoder = codecs.getincrementaldecoder(encoding.name)(encoding.errors)
    lines = IncrementalNewlineDecoder(decoder, translate=True)
    offset = 0
    while True:
        data = read_at(source, offset)
        try:
            piece = lines.decode(data, final=not data)
        except UnicodeError as error:
            line = _line_at(source, offset + getattr(error, "start", 0), encoding.name)
            cause = f"line {line} is not valid {encoding.name}; if the file has another encoding, {ADVICE}"
            raise DocumentError(ErrorCode.UNDECODABLE, cause) from None
        yield piece if offset else piece.lstrip("\ufeff")
        if not data:
            return
        offset += len(data)


def _line_at(source: BinaryIO, stop: int, name: str) -> int:
    lines = IncrementalNewlineDecoder(codecs.getincrementaldecoder(name)("replace"), translate=True)
    pieces = (read_at(source, offset)[: stop - offset] for offset in range(0, stop, PIECE_BYTES))
    return (
        1 + sum(lines.decode(data).count("\n") for data in pieces) + lines.decode(b"", final=True).count("\n")
    )


def read_at(source: BinaryIO, offset: int) -> bytes:
    source.seek(offset)
    return source.read(PIECE_BYTES)


def marked_encoding(head: bytes) -> str | None:
    return next((name for mark, name in MARKS.items() if head.startswith(mark)), None)


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32 with no mark. Its spaces and line ends hold zero bytes, which other text lacks."""
    if b"\0" not in head:
        return None
    spaces = {}
    for name in WIDE:
        try:
            text = codecs.getincrementaldecoder(name)().decode(head)
        except UnicodeDecodeError:
            continue
        if text and "\0" not in text.rstrip("\0"):
            spaces[name] = len(text.replace("\0", "").encode("ascii", "ignore"))
    best = max(spaces, key=spaces.__getitem__, default=None)
    # One zero byte astray in narrow text also makes one ASCII character, but leaves far more line ends.
    narrow = head.count(b" ") + head.count(b"\n")
    return best if best and spaces[best] > max(narrow / 4, head.count(b"\0") / 8) else None


def _first_bad_byte(source: BinaryIO, name: str) -> int | None:
    decoder = codecs.getincrementaldecoder(name)()
    offset = 0
    try:
        while data := read_at(source, offset):
            decoder.decode(data)
            offset += len(data)
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        return offset + getattr(error, "start", 0)
    return None


def _named(name: str, head: bytes) -> Encoding:
    if name.startswith("utf"):
        return Encoding(f"{name}-le" if name in ("utf-16", "utf-32") else name)
    if head.isascii() or "\ufffd" in codecs.getincrementaldecoder("utf-8")("replace").decode(head):
        return Encoding(name)
    message = f"read as {name}, as the route or the profile says, but it looks like UTF-8"
    return Encoding(name, Notice(code="encoding_doubtful", message=message))


def _declared(head: bytes) -> str | None:
    found = DECLARATION.search(head)
    if not found:
        return None
    try:
        label = found[1].decode().lower().removeprefix("x-").replace("windows-31j", "cp932")
        name = codecs.lookup(label.replace("windows-", "cp")).name
        # We have just read the declaration as ASCII, so an encoding that cannot hold ASCII is a false one.
        if found[0].decode(name) != found[0].decode("ascii") or "escape" in name:
            return None
    except (LookupError, UnicodeError):
        return None
    return SUPERSETS.get(name, name)


def _guess(source: BinaryIO, bad: int) -> Encoding:
    from chunkmill.readers.guessing import is_mostly_utf8, likely_encodings

    sample = read_at(source, max(0, bad - PIECE_BYTES // 4))
    if is_mostly_utf8(sample):
        return _mostly_utf8()
    for name in likely_encodings(sample):
        if _first_bad_byte(source, name) is None:
            return _guessed(name)
    raise DocumentError(ErrorCode.UNDECODABLE, f"no known encoding fits its bytes; {ADVICE}")


def _guessed(name: str) -> Encoding:
    message = f"read as {name}, which is a guess; if the text looks wrong, {ADVICE}"
    return Encoding(name, Notice(code="encoding_guessed", message=message))


def _mostly_utf8() -> Encoding:
    message = "some bytes are not UTF-8 like the rest, and were read as cp1252"
    return Encoding("utf-8", Notice(code="encoding_guessed", message=message), STRAY_BYTES)


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(STRAY_BYTES, _as_cp1252)
