"""The read-only dashboard: static pages, and the JSON that they ask for."""

from chunkmill.ops.dashboard.routes import open_dashboard

__all__ = ["open_dashboard"]
