"""What enrichment says of one text."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["low", "medium", "high"]


@dataclass(frozen=True, slots=True)
class Traits:
    """Names, metrics and concepts stand in order of first mention, and themes strongest first."""

    companies: list[str]
    people: list[str]
    metrics: list[str]
    themes: list[str]
    concepts: list[str]
    years: list[int]
    future_outlook: bool
    has_financial_data: bool
    abstraction_level: Level

    def labels(self) -> dict[str, list[str]]:
        return {
            "companies": self.companies,
            "people": self.people,
            "metrics": self.metrics,
            "themes": self.themes,
            "concepts": self.concepts,
        }
