"""The HTTP server of `up`, `worker` and `dashboard`."""

from chunkmill.ops.web.server import check_exposure, serving_web

__all__ = ["check_exposure", "serving_web"]
