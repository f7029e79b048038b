"""Chunk ids: the year, the section, the tier, and a sequence that counts per section and tier."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

LAST_SEQUENCE = 999


class Numbering:
    def __init__(self, year: int) -> None:
        self._year = year
        self._section = 0
        self._overflows = 0
        self._counts: Counter[int] = Counter()

    def assign(self, section: int, records: Sequence[dict[str, Any]]) -> None:
        """Name a parent's record and those of its children, which follow it, and link them."""
        tiers = [record["metadata"]["chunk_tier"] for record in records]
        if section > self._section:
            self._section = section
            self._counts.clear()
        elif any(self._counts[tier] + tiers.count(tier) > LAST_SEQUENCE for tier in set(tiers)):
            self._overflows += 1
            self._counts.clear()
        for record, tier in zip(records, tiers, strict=True):
            self._counts[tier] += 1
            number = self._section + self._overflows
            record["chunk_id"] = f"{self._year}-S{number}-T{tier}-{self._counts[tier]:03}"
        parent, *children = records
        parent["metadata"].update(
            parent_chunk_id=None, child_chunk_ids=[child["chunk_id"] for child in children]
        )
        for child in children:
            child["metadata"].update(parent_chunk_id=parent["chunk_id"], child_chunk_ids=[])
