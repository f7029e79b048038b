"""Copies a file out of the bucket, so that it can be read twice and cannot change midway."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

import aiofiles

from chunkmill.buckets.contract import Bucket, Changed, Entry
from chunkmill.model.spool import HELD_BYTES, new_spool_file


@asynccontextmanager
async def fetched(bucket: Bucket, entry: Entry) -> AsyncIterator[bytes | Path]:
    """A small file's bytes, or the path of a large file's copy."""
    if entry.size <= HELD_BYTES:
        yield await read_whole(bucket, entry)
        return
    path = new_spool_file()
    try:
        async with aiofiles.open(path, "wb") as copy, aclosing(_pieces(bucket, entry)) as pieces:
            async for piece in pieces:
                await copy.write(piece)
        yield path
    finally:
        path.unlink(missing_ok=True)


async def read_whole(bucket: Bucket, entry: Entry) -> bytes:
    return b"".join([piece async for piece in _pieces(bucket, entry)])


async def _pieces(bucket: Bucket, entry: Entry) -> AsyncGenerator[bytes, None]:
    """Stops a file that grows during the read before it fills the memory or the spool."""
    size = 0
    async with aclosing(bucket.read(entry)) as pieces:
        async for piece in pieces:
            size += len(piece)
            if size > entry.size:
                raise Changed
            yield piece
