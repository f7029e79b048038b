"""The watch stage: keeps documents.arrived in step with the bucket."""

from chunkmill.stages.watch.watcher import Scan, Watcher

__all__ = ["Scan", "Watcher"]
