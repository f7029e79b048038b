"""The word lists of english.toml: what the rules know of the language, as opposed to a domain."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def words(name: str) -> frozenset[str]:
    """One list, in lower case."""
    return frozenset(entry.replace("_", " ") for entry in _lists()[name].split())
