"""The publish stage: keeps chunks.current and documents.status true."""

from chunkmill.stages.publish.stage import PublishStage

__all__ = ["PublishStage"]
