"""Runs a short command against the log."""

import signal
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import typer

if TYPE_CHECKING:
    from chunkmill.model.log import Log
    from chunkmill.settings import Settings

Value = TypeVar("Value")


def on_log(settings: "Settings", work: Callable[["Log"], Awaitable[Value]]) -> Value:
    from chunkmill.cli.logs import configure_logging
    from chunkmill.cli.running import until_stopped
    from chunkmill.runtimes import open_runtime

    async def run() -> Value:
        async with open_runtime(settings) as log:
            return await work(log)

    configure_logging("warning", "text")
    result = until_stopped(run())
    if isinstance(result, signal.Signals):
        raise typer.Exit(128 + result)
    return result
