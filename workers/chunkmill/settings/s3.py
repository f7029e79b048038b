"""The [s3] table."""

from chunkmill.settings.section import Section


class S3Settings(Section):
    """How to reach an S3 bucket."""
