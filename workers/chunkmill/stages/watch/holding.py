"""Holds back the removal of much of a bucket, which is more often an empty mount than a wish."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping

from chunkmill import metrics
from chunkmill.settings.watch import WatchSettings

logger = logging.getLogger(__name__)


class Hold:
    def __init__(self, settings: WatchSettings) -> None:
        self.held: set[str] = set()
        self._settings = settings

    def let_through(self, gone: list[str], known: Mapping[str, str], newcomers: Iterable[str]) -> list[str]:
        """A document whose fingerprint is among the `newcomers` has only moved, and is never held."""
        unclaimed = Counter(newcomers)
        lost = set()
        for document_id in gone:
            unclaimed[known[document_id]] -= 1
            if unclaimed[known[document_id]] < 0:
                lost.add(document_id)
        # New documents shrink the share, and must not release what is already held.
        held = lost if len(lost) > self._settings.hold_share * len(known) else lost & self.held
        if len(held) < self._settings.hold_documents:
            held = set()
        if held and len(held) != len(self.held):
            logger.warning(
                f"{len(held):,} of {len(known):,} documents are gone from the bucket, so their removal is "
                "held and their chunks stay. If the bucket is as it should be, run "
                "`chunkmill removals --confirm`."
            )
        self.held = held
        metrics.HELD_REMOVALS.set(len(held))
        return [document_id for document_id in gone if document_id not in held]
