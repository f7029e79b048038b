"""The [kafka] table."""

from chunkmill.settings.section import Section


class KafkaSettings(Section):
    """How to reach the cluster and how to create topics on it."""
