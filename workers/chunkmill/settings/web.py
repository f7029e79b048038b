"""The [web] table."""

from pydantic import Field

from chunkmill.settings.section import Section


class WebSettings(Section):
    """Where the dashboard, metrics and health pages are served."""

    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int | None = Field(None, ge=0, le=65535, description="0 picks a free one.")
