"""The names met so far, by their short forms."""

from enum import Enum
from typing import NamedTuple

MAX_FORMS = 20_000


class Kind(Enum):
    COMPANY = "company"
    PERSON = "person"


class Name(NamedTuple):
    kind: Kind
    text: str


class Cast:
    def __init__(self) -> None:
        self._names: dict[str, dict[Name, None]] = {}

    def add(self, form: str, name: Name) -> None:
        if len(self._names) < MAX_FORMS:
            bearers = self._names.setdefault(form, {})
            if len(bearers) < 2:
                bearers[name] = None

    def first(self, form: str) -> Name | None:
        return next(iter(self._names.get(form, ())), None)

    def only(self, form: str) -> Name | None:
        """Nothing where two names share the form."""
        return self.first(form) if len(self._names.get(form, ())) == 1 else None
