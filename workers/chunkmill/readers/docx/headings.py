"""Decides which paragraphs are headings.

No one signal will do. Contract templates give body clauses an outline level, or even a Heading style, and
give schedule titles neither. So each family of paragraphs is judged by its formatting and by how its members
read, over the whole document.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from chunkmill.readers.docx.items import Family, Item, Paragraph, Prose, Role
from chunkmill.readers.docx.wording import RANKS, TITLE_CHARS, has_words, reads_as_title

MOST = 0.6
LONGEST_HEADING = 300
LONGEST_SENTENCE_HEADING = 60
# With fewer declared headings than this, the author marks headings by hand.
STYLED_DOCUMENT = 3
NEVER = (Role.NOT_HEADING, Role.CONTENTS, Role.CODE, Role.QUOTE)


@dataclass(slots=True)
class Tally:
    count: int = 0
    chars: int = 0
    titles: int = 0
    run_ins: int = 0
    leaders: int = 0
    """How many are followed by something other than a member of the same family."""

    @property
    def reads_as_titles(self) -> bool:
        return self.titles >= MOST * self.count

    @property
    def leads(self) -> bool:
        return self.leaders >= MOST * self.count


class Census:
    """Count every item, then ask."""

    def __init__(self) -> None:
        self.title: str | None = None
        self.tallies: defaultdict[Family, Tally] = defaultdict(Tally)
        self._monospaced_chars = 0
        self._previous: Tally | None = None

    def count(self, item: Item) -> None:
        tally = None
        if isinstance(item, Prose):
            tally = self.tallies[item.family]
            tally.count += len(item.texts)
            tally.chars += item.chars
        elif isinstance(item, Paragraph):
            if not (item.label or has_words(item.text)):
                return
            tally = self._count_paragraph(item)
        if self._previous and self._previous is not tally:
            self._previous.leaders += 1
        self._previous = tally

    def _count_paragraph(self, paragraph: Paragraph) -> Tally:
        tally = self.tallies[paragraph.family]
        tally.count += 1
        tally.chars += len(paragraph.text)
        tally.titles += _is_title(paragraph)
        tally.run_ins += paragraph.lead > 0
        self._monospaced_chars += len(paragraph.text) * paragraph.monospaced
        if self.title is None and paragraph.family.role is Role.TITLE:
            self.title = " ".join(paragraph.printed[:LONGEST_HEADING].split())
        return tally

    @cached_property
    def typewritten(self) -> bool:
        """A monospaced font marks code only where it is the exception."""
        return self._monospaced_chars > MOST * sum(tally.chars for tally in self.tallies.values())

    @cached_property
    def body_size(self) -> int:
        chars_by_size: defaultdict[int, int] = defaultdict(int)
        for family, tally in self.tallies.items():
            chars_by_size[family.size] += tally.chars
        return max(chars_by_size, key=chars_by_size.__getitem__, default=0)

    @cached_property
    def declared(self) -> int:
        """How many headings the file marks as such."""
        return sum(tally.count for family, tally in self.tallies.items() if self._passes(family, DECLARED))

    def is_heading(self, paragraph: Paragraph) -> bool:
        family, text = paragraph.family, paragraph.text
        if family not in self._heading_families:
            return False
        if family.role is Role.TITLE or _trusted_heading_style(family, self.tallies[family], self):
            return len(text) <= LONGEST_HEADING and (has_words(text) or _is_title(paragraph))
        if _is_title(paragraph):
            return True
        # Among declared headings, one may well be a short sentence or start in lower case.
        is_declared = family.outline is not None or family.role is not Role.NONE
        longest = TITLE_CHARS if family.prominent else LONGEST_SENTENCE_HEADING
        return is_declared and len(text) <= longest and has_words(text)

    def has_run_in_heading(self, paragraph: Paragraph) -> bool:
        """Only sections have them, not lettered items, and only where most of their family does."""
        if not paragraph.lead or paragraph.family.role in NEVER or paragraph.label.endswith(")"):
            return False
        tally, place = self.tallies[paragraph.family], paragraph.family.place
        is_section = bool(place and (place.level or place.designation)) or self.declared < STYLED_DOCUMENT
        return is_section and tally.count > 1 and tally.run_ins >= MOST * tally.count

    @cached_property
    def _heading_families(self) -> set[Family]:
        return {family for family in self.tallies if self._passes(family, DECLARED + HAND_MADE)}

    def _passes(self, family: Family, rules: "tuple[Rule, ...]") -> bool:
        if family.role in NEVER or (family.place and family.place.bullet and not family.outline):
            return False
        return any(rule(family, self.tallies[family], self) for rule in rules)


Rule = Callable[[Family, Tally, Census], bool]


def _title_style(family: Family, tally: Tally, census: Census) -> bool:
    return family.role is Role.TITLE


def _trusted_heading_style(family: Family, tally: Tally, census: Census) -> bool:
    """Heading 1 to 9 mean what they say, unless they are borrowed to number clauses."""
    return family.role is Role.BUILT_IN_HEADING and family.place is None


def _numbered_heading_style(family: Family, tally: Tally, census: Census) -> bool:
    if family.role is not Role.BUILT_IN_HEADING:
        return False
    is_short = tally.chars <= LONGEST_SENTENCE_HEADING * tally.count
    return tally.reads_as_titles or (is_short and _stands_out(family, census) and tally.leads)


def _outlined_or_named(family: Family, tally: Tally, census: Census) -> bool:
    if family.outline is None and family.role is not Role.HEADING:
        return False
    is_named = family.role is Role.HEADING and family.outline is not None
    return tally.reads_as_titles and (is_named or _stands_out(family, census) or tally.leads)


def _designated(family: Family, tally: Tally, census: Census) -> bool:
    """Numbered as `Schedule 2` or `ARTICLE IV`. Typed in plain text, that may be a list of the schedules."""
    place = family.place
    if place is None or place.designation not in RANKS or not tally.reads_as_titles:
        return False
    return (_stands_out(family, census) and (bool(place.series) or tally.leads)) or (
        tally.count > 1 and tally.leads
    )


def _numbered_and_prominent(family: Family, tally: Tally, census: Census) -> bool:
    """In a document that has real headings, a few bold numbered lines are the steps of a list."""
    if family.place is None or family.place.designation or not (tally.reads_as_titles and tally.leads):
        return False
    is_unstyled = census.declared < max(STYLED_DOCUMENT, tally.count)
    return family.size > census.body_size or (is_unstyled and _stands_out(family, census))


def _prominent_alone(family: Family, tally: Tally, census: Census) -> bool:
    if family.place or census.declared >= STYLED_DOCUMENT or family.size < census.body_size:
        return False
    is_larger = family.size > census.body_size
    return (family.prominent or is_larger) and tally.reads_as_titles and tally.leads and tally.count > 1


DECLARED: tuple[Rule, ...] = (
    _title_style,
    _trusted_heading_style,
    _numbered_heading_style,
    _outlined_or_named,
)
HAND_MADE: tuple[Rule, ...] = (_designated, _numbered_and_prominent, _prominent_alone)


def _stands_out(family: Family, census: Census) -> bool:
    return family.prominent or family.keeps_next or family.size > census.body_size


def _is_title(paragraph: Paragraph) -> bool:
    """`Schedule 2` needs no words after it."""
    place = paragraph.family.place
    if place and place.designation and not paragraph.text.strip():
        return True
    return reads_as_title(paragraph.text)
