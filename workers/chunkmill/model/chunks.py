"""A chunk as a strategy cuts it, and the identity that it is then given."""

from dataclasses import dataclass
from hashlib import sha1, sha256
from typing import Any

from chunkmill.model.events import Decision, Span

KEY_NAMESPACE = bytes.fromhex("6f1c2b0e8d5a4c57b3a19e47d20c58f4")
_IN_NAMESPACE = sha1(KEY_NAMESPACE, usedforsecurity=False)
_VARIANTS = dict(zip("0123456789abcdef", "89ab" * 4, strict=True))


@dataclass(slots=True)
class Draft:
    """The part of a chunk that a strategy decides. The chunk stage adds the rest."""

    record: dict[str, Any]
    """The profile's own record, of JSON types alone, with `content`."""
    heading_path: list[str]
    context: str
    span: Span
    token_count: int
    decisions: list[Decision]


def content_hash(context: str, content: str) -> str:
    return sha256(f"{context}\0{content}".encode()).hexdigest()


def name_uuid(name: str) -> str:
    """`uuid.uuid5` of `name` in our namespace, at a third of its cost."""
    digest = _IN_NAMESPACE.copy()
    digest.update(name.encode())
    digits = digest.hexdigest()
    return (
        f"{digits[:8]}-{digits[8:12]}-5{digits[13:16]}-{_VARIANTS[digits[16]]}{digits[17:20]}-{digits[20:32]}"
    )


class ChunkKeys:
    """Keys for one document's chunks, in order. Position plays no part, so a key survives edits elsewhere."""

    def __init__(self, document_id: str) -> None:
        self._document_id = document_id
        self._repeats: dict[int, int] = {}

    def next(self, digest: str) -> str:
        # A document may have a million chunks, and a number takes a third of the memory of its digits.
        short = int(digest[:22], 16)
        repeat = self._repeats.get(short, 0)
        self._repeats[short] = repeat + 1
        return name_uuid(f"{self._document_id}\n{digest}\n{repeat}")
