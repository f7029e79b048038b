"""What a section of the benchmark returns."""

from dataclasses import dataclass

Cell = str | float | None


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    """Its place in the page is marked `<!-- name -->`."""
    columns: dict[str, str]
    """Each title, with the format of its numbers."""
    rows: list[list[Cell]]

    def markdown(self) -> str:
        forms = list(self.columns.values())
        lines = [
            list(self.columns),
            ["---:" if form else "---" for form in forms],
            *([shown(cell, form) for cell, form in zip(row, forms, strict=True)] for row in self.rows),
        ]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def shown(cell: Cell, form: str) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else form.format(cell)
