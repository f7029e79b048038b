"""The base of every table in chunkmill.toml and in a profile."""

from pydantic import BaseModel, ConfigDict


class TomlTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
