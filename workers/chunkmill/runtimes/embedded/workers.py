"""Runs a stage on this worker's share of the partitions."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from chunkmill.model.errors import Fenced
from chunkmill.model.log import Log
from chunkmill.model.topics import STAGE_SOURCES, stage_group
from chunkmill.runtimes.embedded.membership import HEARTBEAT_SECONDS, join, share_of
from chunkmill.runtimes.partition import PartitionWorker
from chunkmill.stages.contract import Stage
from chunkmill.stages.tasks import stop_tasks


async def run_stage(log: Log, state: Path, stage: Stage, ready: Callable[[], None]) -> None:
    topic = STAGE_SOURCES[stage.name]
    tasks: dict[int, asyncio.Task[None]] = {}

    async def work(partition: int) -> None:
        # Once fenced, the next look at the members says whether to take the partition back.
        with suppress(Fenced):
            worker = PartitionWorker(log, stage, partition)
            await worker.run(lambda offset: log.read(topic, {partition: offset}, follow=True))

    async with join(state, stage_group(stage.name), topic) as member:
        try:
            ready()
            while True:
                share = share_of(member, log.partitions)
                for partition in [partition for partition, task in tasks.items() if task.done()]:
                    tasks.pop(partition).result()
                await stop_tasks(*[tasks.pop(partition) for partition in tasks.keys() - share])
                tasks |= {
                    partition: asyncio.create_task(work(partition)) for partition in share - tasks.keys()
                }
                await asyncio.sleep(HEARTBEAT_SECONDS)
        finally:
            await stop_tasks(*tasks.values())
