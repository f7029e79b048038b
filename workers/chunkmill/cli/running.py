"""Runs a long command until it ends, or until Ctrl-C or SIGTERM asks it to."""

import asyncio
import logging
import os
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

logger = logging.getLogger(__name__)

Value = TypeVar("Value")

QUIET_SECONDS = 5
_SLOW_STOP = "still stopping; another Ctrl-C or SIGTERM ends it at once, and loses nothing"


def until_stopped(work: Coroutine[Any, Any, Value]) -> Value | signal.Signals:
    """The work's value, or the signal that stopped it. A second signal does not wait for the clean-up."""

    async def main() -> Value | signal.Signals:
        task = asyncio.create_task(work)
        received: list[signal.Signals] = []

        def stop(number: signal.Signals) -> None:
            if received:
                os._exit(128 + number)
            received.append(number)
            task.cancel()
            task.get_loop().call_later(QUIET_SECONDS, logger.info, _SLOW_STOP)

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        try:
            return await task
        except asyncio.CancelledError:
            if not received:
                raise
            return received[0]

    return asyncio.run(main())
