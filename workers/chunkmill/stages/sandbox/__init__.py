"""Runs work on a document in a process that can be killed, under a time and a memory limit."""

from chunkmill.stages.sandbox.pool import Sandbox

__all__ = ["Sandbox"]
