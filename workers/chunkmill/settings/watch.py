"""The [watch] table."""

from chunkmill.settings.section import Section


class WatchSettings(Section):
    """How the watcher scans the bucket."""
