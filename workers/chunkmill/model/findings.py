"""What the stages notice about a document on the way. It goes out in `document.completed`."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from chunkmill.model.events import DocumentCompleted, DocumentStarted, Notice

KEPT_WARNINGS = 200
MESSAGE_CHARS = 500


@dataclass(slots=True)
class Findings:
    warnings: list[Notice] = field(default_factory=list)
    warning_counts: Counter[str] = field(default_factory=Counter)
    repair_counts: Counter[str] = field(default_factory=Counter)
    statistics: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def so_far(cls, completed: DocumentCompleted) -> "Findings":
        return cls(
            list(completed.warnings),
            Counter(completed.warning_counts),
            Counter(completed.repair_counts),
            dict(completed.statistics),
        )

    def warn(self, code: str, message: str) -> None:
        self.warning_counts[code] += 1
        if len(self.warnings) < KEPT_WARNINGS:
            self.warnings.append(Notice(code=code, message=message[:MESSAGE_CHARS]))

    def repaired(self, code: str, message: str) -> None:
        """A repair is a warning too: it means that an earlier stage got something wrong."""
        self.repair_counts[code] += 1
        self.warn(code, message)

    def complete(self, started: DocumentStarted, chunk_count: int) -> DocumentCompleted:
        return DocumentCompleted(
            document_id=started.document_id,
            version=started.version,
            chunk_count=chunk_count,
            warnings=self.warnings,
            warning_counts=dict(self.warning_counts),
            repair_counts=dict(self.repair_counts),
            statistics=self.statistics,
        )
