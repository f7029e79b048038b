"""Ending background work."""

import asyncio
from typing import Any


async def stop_tasks(*tasks: asyncio.Future[Any]) -> None:
    """Cancel them and wait for their clean-up. What they raise is dropped."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
