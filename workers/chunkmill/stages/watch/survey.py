"""Which of a bucket's files are documents, and how each stands now."""

import asyncio
from collections import Counter
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from chunkmill.buckets.contract import META_SUFFIX, Bucket, Entry, Unlisted
from chunkmill.buckets.fingerprints import fingerprint
from chunkmill.profiles import Router
from chunkmill.readers.kinds import is_media, is_temporary
from chunkmill.settings import FILE_NAME

Kind = Literal["documents", "skipped", "ignored"]


class Sighting(NamedTuple):
    fingerprint: str
    modified: float


@dataclass(slots=True)
class Listing:
    documents: dict[str, Sighting] = field(default_factory=dict)
    counts: Counter[Kind] = field(default_factory=Counter)
    unlisted: Unlisted | None = None

    def may_hide(self, document_ids: list[str]) -> bool:
        """Whether a folder that could not be listed may hold one of these."""
        folders = tuple(self.unlisted.folders) if self.unlisted else ()
        return any(document_id.startswith(folders) for document_id in document_ids)


class Survey:
    def __init__(self, bucket: Bucket, router: Router) -> None:
        self._bucket = bucket
        self._router = router

    def kind_of(self, path: str) -> Kind:
        # The settings may hold secrets, and lie in the bucket when that is the current folder.
        if path.endswith(META_SUFFIX) or path == FILE_NAME:
            return "ignored"
        if is_temporary(path) or not self._router.admits(path):
            return "ignored"
        return "skipped" if is_media(path) else "documents"

    async def everything(self) -> Listing:
        listing = Listing()
        entries: dict[str, Entry] = {}
        try:
            async with aclosing(self._bucket.listing()) as pages:
                async for page in pages:
                    entries.update((entry.id, entry) for entry in page)
        except Unlisted as gap:
            listing.unlisted = gap
        await asyncio.to_thread(self._sort, entries, listing)
        return listing

    async def one(self, document_id: str) -> Sighting | None:
        if (entry := await self._bucket.stat(document_id)) is None:
            return None
        return self._sighting(entry, await self._bucket.stat(document_id + META_SUFFIX))

    def _sort(self, entries: dict[str, Entry], listing: Listing) -> None:
        for path, entry in entries.items():
            kind = self.kind_of(path)
            listing.counts[kind] += 1
            if kind == "documents":
                listing.documents[path] = self._sighting(entry, entries.get(path + META_SUFFIX))

    def _sighting(self, entry: Entry, meta: Entry | None) -> Sighting:
        modified = max(entry.modified, meta.modified) if meta else entry.modified
        return Sighting(fingerprint(entry, meta, self._router.choose(entry.id)), modified)
