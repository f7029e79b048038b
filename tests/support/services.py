"""What a test does when a real service is not to be had, and how it waits for one."""

import asyncio
import inspect
import os
import socket
import time

import pytest


def unavailable(reason):
    """Skip on a laptop, fail in CI."""
    if os.environ.get("CHUNKMILL_REQUIRE_SERVICES"):
        pytest.fail(reason)
    pytest.skip(f"NOT TESTED: {reason}")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


async def until(condition, seconds=90):
    """Wait for a plain or async condition to hold, and return its value."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        assert time.monotonic() < deadline, "the condition never held"
        await asyncio.sleep(0.05)
