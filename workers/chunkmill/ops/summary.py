"""Where a bucket stands once it has been drained."""

from collections.abc import Iterator
from dataclasses import dataclass

from chunkmill.model.events import DocumentStatus
from chunkmill.model.log import Log
from chunkmill.model.topics import STATUS
from chunkmill.ops.following import readable_event
from chunkmill.stages.watch import Scan

SHOWN_FAILURES = 20


@dataclass(frozen=True, slots=True)
class Summary:
    scan: Scan
    published: int
    chunks: int
    failures: list[str]

    def lines(self) -> Iterator[str]:
        scan = self.scan
        yield (
            f"This run: {scan.announced:,} new or changed, {scan.removed:,} removed, "
            f"{scan.skipped:,} skipped as media or archives."
        )
        yield f"In all: {self.published:,} published, {self.chunks:,} chunks, {len(self.failures):,} failed."
        yield from (f"  {failure}" for failure in self.failures[:SHOWN_FAILURES])
        if len(self.failures) > SHOWN_FAILURES:
            yield "  `chunkmill dead-letters list` shows the rest."
        if scan.held:
            yield f"{scan.held:,} removals are held until you confirm them; the log above says how."


async def summarise(log: Log, scan: Scan) -> Summary:
    standing: dict[str, tuple[str, int, str]] = {}
    async for batch in log.read(STATUS):
        for record in batch:
            status = readable_event(record)
            if isinstance(status, DocumentStatus):
                standing[record.key] = (
                    status.state,
                    status.chunk_count,
                    status.error.message if status.error else "",
                )
            else:
                standing.pop(record.key, None)
    return Summary(
        scan,
        published=sum(state == "published" for state, _, _ in standing.values()),
        chunks=sum(count for state, count, _ in standing.values() if state != "removed"),
        failures=sorted(error for state, _, error in standing.values() if state == "failed"),
    )
