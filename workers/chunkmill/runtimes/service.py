"""Runs some or all of the stages in this process, and starts again any that dies."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from chunkmill import metrics
from chunkmill.buckets import locate, open_bucket
from chunkmill.buckets.contract import Bucket
from chunkmill.model.errors import MissingLog, OutdatedWorker, PassingFault, SettingsError
from chunkmill.profiles import Router
from chunkmill.runtimes import Runtime, open_runtime
from chunkmill.runtimes.agreement import comparing_routes, settle_routing
from chunkmill.runtimes.continuity import Continuity
from chunkmill.runtimes.counters import start_counting
from chunkmill.runtimes.embedded import sole_service
from chunkmill.settings import Settings
from chunkmill.stages import STAGE_SOURCES, STAGES, stage_group
from chunkmill.stages.chunk.stage import ChunkStage
from chunkmill.stages.contract import Stage
from chunkmill.stages.direct import warm_up
from chunkmill.stages.problems import keep_problems
from chunkmill.stages.publish import PublishStage
from chunkmill.stages.refine import RefineStage
from chunkmill.stages.routing import Routing
from chunkmill.stages.sandbox import Sandbox
from chunkmill.stages.tasks import stop_tasks
from chunkmill.stages.watch import Scan, Watcher

logger = logging.getLogger(__name__)

DRAIN_POLL_SECONDS = 0.1
LONGEST_DRAIN_POLL_SECONDS = 1.0
LONGEST_DELAY = 30.0


class Service:
    def __init__(
        self, settings: Settings, stages: Collection[str], log: Runtime, router: Router, bucket: Bucket | None
    ) -> None:
        self.settings, self.log, self.router = settings, log, router
        self.ready = dict.fromkeys(stages, False)
        """Whether each of this process's stages has started and is running now."""
        self.companions: dict[str, Callable[[], bool]] = {}
        """Whether each other part of this process, such as the indexer, is running now."""
        for stage in stages:
            start_counting(stage)
        self.continuity = Continuity(log, stages, checkpoints=bool(settings.broker))
        self.bucket = bucket
        self._sandbox = Sandbox(settings.limits, settings.processes)

    async def run(self, beside: Callable[[], Awaitable[object]] | None = None) -> None:
        """Until cancelled. Only a `SettingsError` ends it, since trying again cannot cure one.

        `beside` runs with the stages, and like them starts afresh when the log changes.
        """
        await self._beside(list(self.ready), beside or asyncio.Event().wait)

    async def drain(self, then: Callable[[], Awaitable[object]] | None = None) -> Scan:
        """Announce what is in the bucket now, and return once every stage has dealt with it.

        `then` comes last, while the stages still run.
        """
        scans: list[Scan] = []

        async def announce_and_wait() -> None:
            scans.append(await self._watcher().once(drained))
            if then:
                await then()

        async def drained() -> None:
            for stage in STAGE_SOURCES:
                delay = DRAIN_POLL_SECONDS
                while not await self._caught_up(stage):
                    await asyncio.sleep(delay)
                    # On Kafka each look fetches from every partition, so a long wait looks less often.
                    delay = min(delay * 1.05, LONGEST_DRAIN_POLL_SECONDS)

        self.ready.pop("watch", None)
        await self._beside(list(self.ready), announce_and_wait)
        return scans[-1]

    async def _caught_up(self, stage: str) -> bool:
        for name, paused in metrics.values(metrics.PAUSED_PARTITIONS).items():
            if paused:
                raise OutdatedWorker(
                    f"the {name} stage is paused (see above), so the bucket cannot be drained"
                )
        try:
            backlogs = await self.log.backlog(stage_group(stage), STAGE_SOURCES[stage])
        except PassingFault:
            return False
        return not any(backlog.events for backlog in backlogs)

    async def _beside(self, stages: list[str], main: Callable[[], Awaitable[object]]) -> None:
        """Run the stages for as long as `main` runs."""
        kept = (partial(self._keep, name) for name in stages)
        tasks = [asyncio.ensure_future(self.continuity.supervise([main, *kept]) if stages else main())]
        tasks.append(asyncio.create_task(keep_problems(self.log)))
        warming = []
        if not all(STAGES[name].keeps_state for name in stages):
            job = partial(warm_up, self.router.choose("").profile)
            warming.append(asyncio.create_task(self._sandbox.warm(job)))
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            await stop_tasks(*tasks, *warming)
            await self._sandbox.close()

    async def _keep(self, name: str) -> None:
        def mark_ready() -> None:
            self.ready[name] = True

        delay = 0.5
        while True:
            began = time.monotonic()
            try:
                if name == "watch":
                    await self._watcher().run(mark_ready)
                else:
                    await self.log.run(self._stage(name), mark_ready)
            except SettingsError:
                raise
            except PassingFault as fault:
                logger.warning("the %s stage starts again in %.1f s: %s", name, delay, fault)
            except Exception:
                logger.exception("the %s stage died and starts again in %.1f s", name, delay)
            finally:
                self.ready[name] = False
            metrics.FAULTS.labels(name).inc()
            delay = 0.5 if time.monotonic() - began > LONGEST_DELAY else delay
            await asyncio.sleep(delay)
            delay = min(delay * 2, LONGEST_DELAY)

    def _watcher(self) -> Watcher:
        assert self.bucket
        return Watcher(self.log, self.bucket, self.router, self.settings)

    def _stage(self, name: str) -> Stage:
        limits, entry = self.settings.limits, STAGES[name]
        if entry.transformation:
            return RefineStage(name, self.router, self._sandbox, limits, self.log)
        if entry.reads_bucket:
            assert self.bucket
            return ChunkStage(self.bucket, self.router, self._sandbox, limits, self.log)
        return PublishStage(self.log, positions=self.settings.publish_positions)


@asynccontextmanager
async def open_service(settings: Settings, stages: Collection[str] = STAGES) -> AsyncIterator[Service]:
    """Checks the profiles, the bucket and the log, in that order, so that a mistake creates nothing."""
    stated = Router(settings)
    if "chunk" in stages:
        stated.check_ocr()
    reads_bucket = any(STAGES[name].reads_bucket for name in stages)
    # The other stages may run where the bucket is not mounted.
    location = locate(settings.bucket) if settings.bucket and reads_bucket else None
    no_bucket = SettingsError("no bucket is named; give one, or set `bucket` in chunkmill.toml")
    async with AsyncExitStack() as stack:
        try:
            create = bool(location if reads_bucket else stages)
            log = await stack.enter_async_context(open_runtime(settings, create=create, bucket=location))
        except MissingLog as missing:
            raise (no_bucket if reads_bucket else missing) from None
        if not settings.broker and set(stages) == set(STAGES):
            stack.enter_context(sole_service(settings.state))
        settings, router = await settle_routing(log, settings, stages)
        if "chunk" in stages:
            router.check_ocr()
        bucket = None
        if reads_bucket:
            if not (location := location or log.bucket):
                raise no_bucket
            bucket = await stack.enter_async_context(open_bucket(location, settings))
        await stack.enter_async_context(comparing_routes(log, Routing.of(settings, router), stages))
        yield Service(settings, stages, log, router, bucket)
