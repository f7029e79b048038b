"""The [web] table."""

from pydantic import Field, SecretStr

from chunkmill.settings.table import TomlTable


class WebSettings(TomlTable):
    """Where the dashboard, metrics and health pages are served."""

    host: str = Field("127.0.0.1", min_length=1, description="The address to listen on.")
    port: int | None = Field(
        None, ge=0, le=65535, description="By default 8700 for the dashboard, and any free port for a worker."
    )
    token: SecretStr | None = Field(
        None, min_length=16, description="The dashboard's password. Required on any address but loopback."
    )
    allowed_hosts: list[str] = Field(
        default_factory=list, description="Names by which the dashboard may be reached, besides localhost."
    )
