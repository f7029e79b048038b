"""The counts and sizes of one letter's chunks."""

from collections import Counter
from typing import Any

from chunkmill.model.events import Chunk

TIERS = (1, 2, 3)


class Statistics:
    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self._tokens: Counter[int] = Counter()
        self._exceptions = 0
        self._smallest = 0
        self._largest = 0

    def add(self, chunk: Chunk) -> None:
        metadata, tokens = chunk.chunk["metadata"], chunk.token_count
        tier = metadata["chunk_tier"]
        self._counts[tier] += 1
        self._tokens[tier] += tokens
        self._exceptions += metadata["standalone_exception"]
        if tier == 1:
            self._smallest = min(self._smallest or tokens, tokens)
            self._largest = max(self._largest, tokens)

    def summary(self) -> dict[str, Any]:
        counts, total = self._counts, self._counts.total()
        return {
            "total_chunks": total,
            **{f"tier{tier}_count": counts[tier] for tier in TIERS},
            "exception_count": self._exceptions,
            "exception_rate": round(self._exceptions / (total or 1), 3),
            **{f"avg_tier{tier}_tokens": round(self._tokens[tier] / (counts[tier] or 1)) for tier in TIERS},
            "min_tier1_tokens": self._smallest,
            "max_tier1_tokens": self._largest,
            # A letter that fails validation has no statistics, only a dead letter.
            "validation_passed": True,
        }
