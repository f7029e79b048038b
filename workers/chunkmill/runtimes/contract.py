"""A runtime is a log that can also drive a stage."""

from collections.abc import Callable
from typing import Protocol

from chunkmill.model.log import Log
from chunkmill.stages.contract import Stage


class Runtime(Log, Protocol):
    async def run(self, stage: Stage, ready: Callable[[], None]) -> None:
        """Join the stage's group, call `ready`, and work on this worker's partitions until cancelled."""
