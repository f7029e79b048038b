"""The embedded runtime: topics, groups and transactions in one SQLite file."""

from chunkmill.runtimes.embedded.runtime import open_embedded, sole_service

__all__ = ["open_embedded", "sole_service"]
