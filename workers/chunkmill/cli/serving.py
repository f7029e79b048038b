"""What `up` and `worker` do once their flags are read."""

import asyncio
import gc
import logging
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress

from chunkmill.cli.progress import progress
from chunkmill.cli.running import until_stopped
from chunkmill.cli.terminal import FAILED, emit, printable
from chunkmill.model.errors import PassingFault
from chunkmill.model.release import RELEASE
from chunkmill.model.topics import STAGE_SOURCES, stage_group
from chunkmill.ops.summary import Summary, summarise
from chunkmill.runtimes.scratch import spool_folder
from chunkmill.runtimes.service import Service, open_service
from chunkmill.settings import Settings

logger = logging.getLogger("chunkmill")


def serve(settings: Settings, stages: Sequence[str], *, once: bool = False) -> int:
    """Returns the exit status."""
    # Events are many, small and free of cycles, so frequent collections would find nothing.
    gc.set_threshold(20_000)
    with spool_folder(settings.spool):
        result = until_stopped(_drain(settings, stages) if once else _run(settings, stages))
    if isinstance(result, Summary):
        emit("".join(f"{printable(line)}\n" for line in result.lines()).encode())
        return FAILED if result.failures else 0
    logger.info("stopped; the next start goes on from here")
    return 128 + result if once and isinstance(result, signal.Signals) else 0


async def _run(settings: Settings, stages: Sequence[str]) -> None:
    async with open_service(settings, stages) as service:
        _introduce(service)
        await service.run()


async def _drain(settings: Settings, stages: Sequence[str]) -> Summary:
    async with open_service(settings, stages) as service:
        _introduce(service)
        with progress() as show:
            showing = asyncio.create_task(_show_backlog(service, show))
            try:
                scan = await service.drain()
            finally:
                showing.cancel()
        return await summarise(service.log, scan)


def _introduce(service: Service) -> None:
    settings = service.settings
    log = f"Kafka at {settings.broker}" if settings.broker else f"the embedded log in {settings.state}"
    logger.info("chunkmill %s: %s on %s", RELEASE, ", ".join(service.ready), log)
    if service.log.bucket:
        logger.info("bucket: %s", service.log.bucket)
    for line in service.router.describe():
        logger.info("route: %s", line)


async def _show_backlog(service: Service, show: Callable[[str], None]) -> None:
    while True:
        await asyncio.sleep(1)
        with suppress(PassingFault):
            parts = []
            for stage, topic in STAGE_SOURCES.items():
                backlogs = await service.log.backlog(stage_group(stage), topic)
                parts.append(f"{stage} {sum(backlog.events for backlog in backlogs):,}")
            show(f"events waiting: {', '.join(parts)}")
