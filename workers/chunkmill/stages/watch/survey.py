"""How each of a bucket's documents stands now."""

import asyncio
from collections import Counter
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import NamedTuple

from chunkmill.buckets.contract import META_SUFFIX, Bucket, Entry, Unlisted
from chunkmill.buckets.fingerprints import fingerprint
from chunkmill.buckets.selection import Kind, kind_of
from chunkmill.profiles import Router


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
            kind = kind_of(path, self._router)
            listing.counts[kind] += 1
            if kind == "documents":
                listing.documents[path] = self._sighting(entry, entries.get(path + META_SUFFIX))

    def _sighting(self, entry: Entry, meta: Entry | None) -> Sighting:
        modified = max(entry.modified, meta.modified) if meta else entry.modified
        return Sighting(fingerprint(entry, meta, self._router.choose(entry.id)), modified)
