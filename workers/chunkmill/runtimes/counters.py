"""Counts and logs a stage's work once it is committed, so that a retry counts nothing twice."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from typing import get_args

from chunkmill import metrics
from chunkmill.model.errors import ErrorCode
from chunkmill.model.messages import ARRIVED_AT, Record, trace_id
from chunkmill.stages import STAGE_SOURCES
from chunkmill.stages.contract import Outcome, Result

logger = logging.getLogger(__name__)


def start_counting(stage: str) -> None:
    """A counter that first appears at 1 shows no increase, so an alert would miss the first dead letter."""
    metrics.FAULTS.labels(stage)
    if stage in STAGE_SOURCES:
        metrics.CHUNKS.labels(stage)
        metrics.PAUSED_PARTITIONS.labels(stage)
        for result in get_args(Result):
            metrics.DOCUMENTS.labels(stage, result)
        for code in ErrorCode:
            metrics.DEAD_LETTERS.labels(stage, code.value)


def count_committed(stage: str, committed: Sequence[tuple[Record, Outcome]]) -> None:
    """Each outcome comes with the first record of its delivery."""
    for result, count in Counter(outcome.result for _, outcome in committed).items():
        metrics.DOCUMENTS.labels(stage, result).inc(count)
    metrics.CHUNKS.labels(stage).inc(sum(outcome.chunks for _, outcome in committed))
    metrics.SOURCE_BYTES.inc(sum(outcome.source_bytes for _, outcome in committed))
    for first, outcome in committed:
        _count_one(stage, first, outcome)


def _count_one(stage: str, first: Record, outcome: Outcome) -> None:
    for code, count in outcome.warning_counts.items():
        metrics.WARNINGS.labels(code).inc(count)
    for code, count in outcome.repair_counts.items():
        metrics.REPAIRS.labels(code).inc(count)
    if outcome.error_code:
        metrics.DEAD_LETTERS.labels(stage, outcome.error_code).inc()
        logger.error(
            "dead letter (%s): %s", outcome.error_code, outcome.error_message, extra=_about(stage, first)
        )
    elif stage == "publish" and outcome.result in ("completed", "unchanged", "removed"):
        arrived = first.headers.get(ARRIVED_AT, "")
        if arrived.isdecimal():
            metrics.PUBLICATION_SECONDS.observe(max(0, time.time() - float(arrived) / 1000))
        chunks = f"{outcome.chunks:,} chunk{'' if outcome.chunks == 1 else 's'}"
        what = f"published, {chunks}" if outcome.result == "completed" else outcome.result
        logger.info("%s: %s", first.key, what, extra=_about(stage, first))


def _about(stage: str, first: Record) -> dict[str, str | None]:
    return {"document_id": first.key, "stage": stage, "trace_id": trace_id(first.headers)}
