"""Gives headings their levels.

An outline level alone is not enough: a schedule's clauses often have the same one as the main clauses, and
the schedule none. A heading goes below the nearest open heading that outranks it.
"""

from collections.abc import Callable
from functools import lru_cache

from chunkmill.readers.docx.items import Family, Role
from chunkmill.readers.docx.wording import RANKS

DEEPEST = 9
UNDESIGNATED = max(RANKS.values()) + 1


class Nesting:
    def __init__(self) -> None:
        self._open: list[tuple[Family, int]] = []

    def level(self, family: Family) -> int:
        """The level of the next heading."""
        level = family.outline or 1
        for opened, above in reversed(self._open):
            if _outranks(opened, family):
                level = min(max(level, above + 1), DEEPEST)
                break
        while self._open and self._open[-1][1] >= level:
            self._open.pop()
        self._open.append((family, level))
        return level


def _by_title(upper: Family, lower: Family) -> bool | None:
    return False if Role.TITLE in (upper.role, lower.role) else None


def _by_heading_style(upper: Family, lower: Family) -> bool | None:
    both = upper.role is lower.role is Role.BUILT_IN_HEADING
    return _by_outline_level(upper, lower) if both else None


def _by_list_level(upper: Family, lower: Family) -> bool | None:
    if upper.place and lower.place and upper.place.series and upper.place.series == lower.place.series:
        return upper.place.level < lower.place.level
    return None


def _by_designation(upper: Family, lower: Family) -> bool | None:
    """A schedule holds parts, and a part holds plainly numbered clauses."""
    if upper.place and lower.place and _rank(upper) != _rank(lower):
        return _rank(upper) < _rank(lower)
    return None


def _by_outline_level(upper: Family, lower: Family) -> bool | None:
    return upper.outline < lower.outline if upper.outline and lower.outline else None


def _by_number(upper: Family, lower: Family) -> bool | None:
    return upper.place.level < lower.place.level if upper.place and lower.place else None


def _by_declaration(upper: Family, lower: Family) -> bool | None:
    """A declared heading holds hand-made ones, but not a schedule or an article."""
    if _rank(lower) < UNDESIGNATED:
        return False
    if lower.outline:
        return lower.outline > 1 and _rank(upper) < UNDESIGNATED
    return True if upper.outline or _rank(upper) < UNDESIGNATED else None


def _by_appearance(upper: Family, lower: Family) -> bool | None:
    def weight(family: Family) -> tuple[int, bool, bool]:
        return family.size, family.capitals, family.place is not None

    return weight(upper) > weight(lower)


# The first rule that has an opinion decides.
RULES: tuple[Callable[[Family, Family], bool | None], ...] = (
    _by_title,
    _by_heading_style,
    _by_list_level,
    _by_designation,
    _by_outline_level,
    _by_number,
    _by_declaration,
    _by_appearance,
)


@lru_cache(maxsize=1024)
def _outranks(upper: Family, lower: Family) -> bool:
    return next(verdict for rule in RULES if (verdict := rule(upper, lower)) is not None)


def _rank(family: Family) -> int:
    return RANKS.get(family.place.designation, UNDESIGNATED) if family.place else UNDESIGNATED
