"""What `replay`, `removals` and `dead-letters retry` share."""

import signal
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from chunkmill.cli.terminal import printable, say

if TYPE_CHECKING:
    from chunkmill.model.log import Log
    from chunkmill.settings import Settings
    from chunkmill.stages.watch.memory import Announcement

Value = TypeVar("Value")

Documents = Annotated[
    list[str] | None, typer.Option("--document", metavar="GLOB", help="Only these. May be repeated.")
]


def one_line(text: str) -> str:
    """A file's name may hold a line break."""
    return printable(text).replace("\n", "\\x0a")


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


async def announce_and_tell(
    log: "Log", settings: "Settings", events: Sequence["Announcement"], purpose: str
) -> None:
    from chunkmill.cli.progress import progress
    from chunkmill.ops.replay import feed, is_running

    total, done = len(events), 0
    with progress() as show:

        def advance(count: int) -> None:
            nonlocal done
            done += count
            show(f"{done:,} of {total:,} announced")

        try:
            await feed(log, events, settings.watch.outstanding, advance)
        finally:
            share = f"{total:,}" if done == total else f"{done:,} of {total:,}"
            say(f"Announced {share} {'document' if total == 1 else 'documents'} for {purpose}.")
    if total and not await is_running(log, "chunk"):
        say("No worker is running, so that happens at the next `chunkmill up`.")
