"""Where a bucket stands once it has been drained."""

from collections.abc import Iterator
from dataclasses import dataclass

from chunkmill.model.log import Log
from chunkmill.ops.status import Totals, read_totals
from chunkmill.stages.watch import Scan

SHOWN_FAILURES = 20


@dataclass(frozen=True, slots=True)
class Summary:
    scan: Scan
    totals: Totals
    failures: list[str]

    def lines(self) -> Iterator[str]:
        scan, totals = self.scan, self.totals
        yield (
            f"This run: {scan.announced:,} new or changed, {scan.removed:,} removed, "
            f"{scan.skipped:,} skipped as media or archives."
        )
        yield f"In all: {totals.published:,} published, {totals.chunks:,} chunks, {totals.failed:,} failed."
        yield from (f"  {failure}" for failure in self.failures[:SHOWN_FAILURES])
        if len(self.failures) > SHOWN_FAILURES:
            yield "  `chunkmill dead-letters list` shows the rest."
        if scan.held:
            yield f"{scan.held:,} removals are held; `chunkmill removals --confirm` carries them out."
        if scan.unsettled:
            yield f"{scan.unsettled:,} still being written, and left for the next run."


async def summarise(log: Log, scan: Scan) -> Summary:
    return Summary(scan, *await read_totals(log))
