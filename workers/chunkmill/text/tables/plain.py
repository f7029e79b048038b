"""Parses a plain-text table."""

import re

from chunkmill.model.blocks import Table


def parse_plain(text: str) -> Table:
    return Table(["Text"], [[line.strip()] for line in text.split("\n") if line.strip()])


def plain_layout(text: str) -> tuple[str, list[int]]:
    return "", [found.start() for found in re.finditer(r"(?m)^.*\S", text)]
