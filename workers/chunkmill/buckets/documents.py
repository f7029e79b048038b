"""Which of a bucket's files are documents, and which version of each is there now. No file is read."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Literal, NamedTuple

import orjson

from chunkmill.buckets.contract import META_SUFFIX, Bucket, Entry, Replaced, Unlisted
from chunkmill.profiles import Choice, Router
from chunkmill.readers.names import is_media, is_temporary
from chunkmill.readers.ocr import is_image, may_need_ocr
from chunkmill.settings import FILE_NAME
from chunkmill.settings.routes import matches

FileKind = Literal["documents", "skipped", "ignored"]
"""Media and archives are skipped and counted. Nothing is said of what is ignored."""


def kind_by_name(path: str) -> FileKind:
    # The settings may hold secrets, and lie in the bucket when that is or holds the current folder.
    if path.endswith(META_SUFFIX) or path.rpartition("/")[2] == FILE_NAME or is_temporary(path):
        return "ignored"
    return "skipped" if is_media(path) else "documents"


def kind_of(path: str, router: Router) -> FileKind:
    """The same, under the settings `include` and `exclude`, and with images as documents where OCR is on."""
    kind = kind_by_name(path) if router.admits(path) else "ignored"
    return "documents" if kind == "skipped" and is_image(path) and router.choose(path).ocr else kind


def is_document(path: str, router: Router) -> bool:
    return bool(path.rpartition("/")[2]) and kind_of(path, router) == "documents"


def fingerprint(entry: Entry, meta: Entry | None, choice: Choice) -> str:
    """Changes when the document's chunks may have.

    The path plays no part, so a moved folder can be recognised. Nor does the profile: reprocessing a
    whole bucket under new rules is the operator's decision.
    """
    facts = (entry.size, entry.stamp, meta and (meta.size, meta.stamp), choice.encoding, choice.attributes)
    # These are added only where they matter, so that no other fingerprint depends on their settings.
    barred = ("barred",) if choice.requires_attributes and not meta else ()
    ocr = (choice.ocr,) if choice.ocr and may_need_ocr(entry.id) else ()
    format = ("format", choice.format) if choice.format else ()
    stated = orjson.dumps((*facts, *barred, *ocr, *format), option=orjson.OPT_SORT_KEYS)
    return blake2b(stated, digest_size=12).hexdigest()


class FileVersion(NamedTuple):
    fingerprint: str
    modified: float


@dataclass(slots=True)
class Listing:
    documents: dict[str, FileVersion] = field(default_factory=dict)
    counts: Counter[FileKind] = field(default_factory=Counter)
    unlisted: Unlisted | None = None
    orphans: set[str] = field(default_factory=set)
    """The ids of documents that are missing though their .meta.json is there."""

    def may_hide(self, document_ids: list[str]) -> bool:
        """Whether a folder that could not be listed may hold one of these."""
        folders = tuple(self.unlisted.folders) if self.unlisted else ()
        return any(document_id.startswith(folders) for document_id in document_ids)


def missed_folders(unlisted: Iterable[str], exclude: Sequence[str]) -> list[str]:
    """An excluded folder holds nothing that is missed, and nor does a file system's own."""
    return [
        folder
        for folder in unlisted
        if folder != "lost+found/" and not any(matches(glob, f"{folder}any/file") for glob in exclude)
    ]


async def list_documents(bucket: Bucket, router: Router) -> Listing:
    for _ in range(2):
        with suppress(Replaced):
            return await _list_once(bucket, router)
    return await _list_once(bucket, router)


async def _list_once(bucket: Bucket, router: Router) -> Listing:
    listing = Listing()
    entries: dict[str, Entry] = {}
    try:
        async with aclosing(bucket.listing()) as pages:
            async for page in pages:
                entries.update((entry.id, entry) for entry in page)
    except Unlisted as gap:
        listing.unlisted = gap

    def classify() -> None:
        for path, entry in entries.items():
            kind = kind_of(path, router)
            listing.counts[kind] += 1
            if kind == "documents":
                listing.documents[path] = version_of(entry, entries.get(path + META_SUFFIX), router)
            elif (owner := path.removesuffix(META_SUFFIX)) not in entries and is_document(owner, router):
                listing.orphans.add(owner)

    await asyncio.to_thread(classify)
    return listing


async def stat_document(bucket: Bucket, router: Router, document_id: str) -> FileVersion | None:
    found = await bucket.stat_with_meta(document_id)
    return found and version_of(*found, router)


def version_of(entry: Entry, meta: Entry | None, router: Router) -> FileVersion:
    modified = max(entry.modified, meta.modified) if meta else entry.modified
    return FileVersion(fingerprint(entry, meta, router.choose(entry.id)), modified)
