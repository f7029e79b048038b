"""The quotes and list items that are open at a line, outermost first.

An item is the column at which its text begins, counted from the nearest quote around it.
"""

from chunkmill.readers.markdown.syntax import NOT_SPACE, QUOTE_MARK

Containers = tuple[int, ...]

QUOTE = 1 << 40
"""Wider than any line, so that no indentation alone carries on a quote."""


def indented_into(containers: Containers, indent: int) -> Containers:
    """Those that a line with no `>` carries on."""
    for held, column in enumerate(containers):
        if column > indent:
            return containers[:held]
    return containers


def carried_on(containers: Containers, line: str) -> tuple[Containers, int, int]:
    """Those that `line` carries on, the column after their marks, and the column after the last `>`."""
    column = margin = 0
    indent = text_column(line, 0)
    for held, container in enumerate(containers):
        if container == QUOTE:
            mark = QUOTE_MARK.match(line, column)
            if not mark:
                return containers[:held], column, margin
            column = margin = mark.end()
            indent = text_column(line, column)
        elif indent >= margin + container:
            column = margin + container
        elif indent < len(line):
            return containers[:held], column, margin
    return containers, column, margin


def text_column(line: str, column: int) -> int:
    """Where the spaces from `column` end."""
    if line[column : column + 1] > " ":
        return column
    found = NOT_SPACE.search(line, column)
    return found.start() if found else len(line)
