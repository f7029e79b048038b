"""Reads documents.status, keeping of each document only what decisions are made on."""

import sys
from collections.abc import AsyncIterator, Mapping
from typing import NamedTuple

from chunkmill.model.events import DocumentStatus
from chunkmill.model.log import Log
from chunkmill.model.release import RELEASE
from chunkmill.model.topics import STATUS
from chunkmill.profiles import Router
from chunkmill.stages.reading import events_on


class Standing(NamedTuple):
    sequence: int
    fingerprint: str
    profile_hash: str | None
    """None unless a good version is live."""
    release: str | None


async def statuses(log: Log) -> AsyncIterator[DocumentStatus]:
    """A document's last one is the one that holds."""
    async for _, event in events_on(log, STATUS):
        if isinstance(event, DocumentStatus):
            yield event


async def read_standings(log: Log) -> dict[str, Standing]:
    return {
        status.document_id: Standing(
            status.sequence,
            status.fingerprint,
            status.profile_hash and sys.intern(status.profile_hash),
            status.release and sys.intern(status.release),
        )
        async for status in statuses(log)
    }


def outdated(standings: Mapping[str, Standing], router: Router) -> list[str]:
    """The documents whose live chunks were cut under another profile or release than today's."""
    return [
        document_id
        for document_id, standing in standings.items()
        if standing.profile_hash
        and (standing.profile_hash, standing.release) != (router.choose(document_id).profile.hash, RELEASE)
    ]
