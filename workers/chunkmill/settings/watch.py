"""The [watch] table."""

from pydantic import Field

from chunkmill.settings.table import TomlTable


class WatchSettings(TomlTable):
    """How the watcher scans the bucket."""

    settle_seconds: float = Field(0.5, ge=0, description="How long a file must stay unchanged to be read.")
    open_seconds: float = Field(
        30, ge=0, description="The same for a file that a program has open for writing."
    )
    scan_seconds: float | None = Field(
        None, gt=0, description="Between listings; by default 50 times what one takes, from 5 s to an hour."
    )
    reconcile_seconds: float = Field(
        600, gt=0, description="Between comparisons of the bucket with documents.status."
    )
    outstanding: int = Field(
        500, ge=1, description="How many arrivals of a backfill or a replay may be in the pipeline at once."
    )
    hold_share: float = Field(
        0.5, ge=0, le=1, description="Removing more than this share of the documents must be confirmed."
    )
    hold_documents: int = Field(20, ge=1, description="Fewer removals than this are never held.")
