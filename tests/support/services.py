"""What a test does when a real service is not to be had, and how it waits for one."""

import asyncio
import inspect
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import aiohttp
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


def program(*names):
    """The path of the first of these programs that is installed."""
    return next(filter(None, map(shutil.which, names)), None) or unavailable(f"{names[0]} is not installed")


@contextmanager
def process(*command, **options):
    """A server that lasts as long as the block."""
    with subprocess.Popen(list(map(str, command)), **options) as running:
        try:
            yield running
        finally:
            running.terminate()


async def fetch(url, **options):
    """The status and the text; status 0 if nothing listens there yet."""
    try:
        async with aiohttp.request("GET", url, **options) as response:
            return response.status, await response.text()
    except aiohttp.ClientConnectionError:
        return 0, ""
