"""The removals that a watcher holds back, as an operator sees and confirms them."""

from chunkmill.buckets import open_bucket
from chunkmill.model.errors import SettingsError
from chunkmill.model.events import DocumentRemoved
from chunkmill.model.log import Log
from chunkmill.profiles import Router
from chunkmill.settings import Settings
from chunkmill.stages.watch.memory import Memory
from chunkmill.stages.watch.survey import Survey


async def pending_removals(log: Log, settings: Settings) -> list[DocumentRemoved]:
    """The announced documents that a fresh listing lacks."""
    if log.bucket is None:
        raise SettingsError("this log has no bucket yet; start `chunkmill up BUCKET`")
    known = await Memory(log).catch_up()
    async with open_bucket(log.bucket, settings) as bucket:
        listing = await Survey(bucket, Router(settings)).everything()
    gone = sorted(known.keys() - listing.documents.keys())
    if listing.unlisted and listing.may_hide(gone):
        raise listing.unlisted
    return [DocumentRemoved(document_id=document_id) for document_id in gone]
