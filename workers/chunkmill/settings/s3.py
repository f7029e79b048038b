"""The [s3] table. Credentials come from the usual AWS variables, files and roles, never from here."""

from typing import Literal

from pydantic import Field

from chunkmill.settings.table import TomlTable


class S3Settings(TomlTable):
    """How to reach an S3 bucket."""

    endpoint: str | None = Field(
        None, pattern=r"^https?://[^/@\s]+(/\S*)?$", description="An S3-compatible server; by default AWS."
    )
    region: str | None = Field(None, description="By default, that of the AWS configuration.")
    addressing: Literal["auto", "path", "virtual"] = Field(
        "auto", description="Whether the bucket's name goes in the path or in the host name."
    )
    attempts: int = Field(5, ge=1, description="Tries of one request before the stage backs off.")
    notifications_topic: str | None = Field(
        None, description="A Kafka topic, named in full, with the bucket's event notifications."
    )
    notifications_broker: str | None = Field(None, description="Where that topic is; by default `broker`.")
