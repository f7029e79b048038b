"""The [web] table."""

from chunkmill.settings.section import Section


class WebSettings(Section):
    """Where the dashboard, metrics and health pages are served."""
