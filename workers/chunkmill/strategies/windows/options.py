"""The tables of a `windows` profile."""

from pydantic import Field

from chunkmill.settings.table import TomlTable
from chunkmill.strategies.contract import StrategyOptions

MAX_TOKENS = 100_000
MAX_BYTES = 7_000_000


class Sizes(TomlTable):
    max_tokens: int = Field(MAX_TOKENS, gt=0, description="A window's budget, in estimated tokens.")
    max_bytes: int = Field(MAX_BYTES, ge=10_000, description="The size of a window's record as JSON.")


class WindowsOptions(StrategyOptions):
    sizes: Sizes = Sizes()
