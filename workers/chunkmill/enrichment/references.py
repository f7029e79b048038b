"""References from a text to other sections of its document.

Headings are indexed by title, number and anchor. One pass over a text finds the cues, such as `see`,
`Section` or `](#`, and each cue's rule reads the words after it and looks them up.
"""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterator
from operator import itemgetter
from typing import Generic, TypeVar
from urllib.parse import unquote

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from chunkmill.enrichment.lexicon import fold

Target = TypeVar("Target", bound=Hashable)

MAX_REFERENCES = 50
TITLE_WORDS = 12

_DIVISIONS = ("section", "chapter", "appendix", "article", "clause", "schedule", "part", "exhibit", "annex")
_POINTERS = (
    "see",
    "refer to",
    *(f"{verb} {word}" for verb in ("described", "discussed", "explained") for word in ("in", "under")),
    *(f"{verb} in" for verb in ("covered", "defined", "detailed", "listed")),
)
_LABEL = r"(?:[0-9]{1,4}|[IVXL]{2,7}|[A-Z])(?:\.[0-9]{1,3}){0,5}(?!\w)"
_NUMBERED_TITLE = re.compile(
    rf"(?:(?i:({'|'.join(_DIVISIONS)}))\s+({_LABEL})|([0-9]{{1,3}}(?:\.[0-9]{{1,3}}){{0,5}})"
    r"(?=[.):\s]))[\s.):–—-]*"
)
_EXPLICIT_ANCHOR = re.compile(r"\{#([^\s{}]++)[^{}]*+\}$")
_NOT_IN_SLUG = re.compile(r"[^\w\- ]")

_ANCHOR = re.compile(r"""[^\s)"'<>]{1,300}""")
_NUMBER = re.compile(rf"s?\s{{0,2}}({_LABEL})(?:\(\w{{1,4}}\)){{0,4}}")
_ANOTHER_NUMBER = re.compile(rf"(?:,|,?\s(?:and|or))\s({_LABEL})")
_OF_ANOTHER_WORK = re.compile(r"\s+of\s+(?:the\s+)?(?!Agreement|Contract)[A-Z]")
_LEAD = re.compile(
    r"[:,]?\s{1,9}(?:also\s+)?(?:the\s+)?(?:(?:section|chapter)\s+(?:on\s+|(?:en)?titled\s+|called\s+)?)?"
)
_QUOTED = re.compile(r"""["“‘'*_`\[]{1,3}([^"“”*_`\[\]]{1,150})["”*_`\]]{1,3}""")
_PHRASE = re.compile(r"(?:[^.,;!?()\[\]|\n]|\n(?!\n)){1,150}")
_JOINER = re.compile(r"(?:,?\s(?:and|or)|,)?\s")
_SECTION_LATER = re.compile(r"""the\s(?=["“*_\[A-Z])((?:(?!the\s["“A-Z])[^.;!?|]){1,80})\s\Z""")


class SectionIndex(Generic[Target]):
    """A document's headings, by title, number and anchor. A look-up costs the same however many there are."""

    def __init__(self) -> None:
        self._sections: dict[bytes, list[tuple[int, Target]]] = {}
        self._anchors: dict[str, Target] = {}
        self._slug_repeats: dict[str, int] = {}

    def add(self, title: str, target: Target, position: int, anchor: str = "") -> None:
        """Call in document order. `position` is in any unit, the same as in `references`."""
        if "{#" in title and (explicit := _EXPLICIT_ANCHOR.search(title)):
            title, anchor = title[: explicit.start()].rstrip(), explicit[1]
        if anchor:
            self._anchors[anchor.lower()] = target
        # As GitHub names them: the second `Usage` is `usage-1`.
        slug = _NOT_IN_SLUG.sub("", title.lower()).replace(" ", "-")
        repeat = self._slug_repeats.get(slug, 0)
        self._slug_repeats[slug] = repeat + 1
        self._anchors.setdefault(f"{slug}-{repeat}" if repeat else slug, target)

        keys = [fold(title)]
        if numbered := _NUMBERED_TITLE.match(title):
            keys.append(_number_key(numbered[1] or "", numbered[2] or numbered[3]))
            keys.append(fold(title[numbered.end() :]))
        for key in filter(None, keys):
            self._sections.setdefault(key, []).append((position, target))

    def references(self, text: str, position: int = 0) -> list[Target]:
        """The sections that `text` points to, in order. Of two with one title, the nearer to `position`."""
        if not self._anchors:
            return []
        found: dict[Target, None] = {}
        # With one byte for each character, the offsets need no conversion.
        for cue, start, end in _CUE_SEARCH.find_matches_as_indexes(text.encode("latin-1", "replace")):
            if not (start and text[start].isalpha() and text[start - 1].isalpha()):
                found.update(dict.fromkeys(_CUES[cue][1](self, text, start, end, position)))
            if len(found) >= MAX_REFERENCES:
                break
        return list(found)[:MAX_REFERENCES]

    def _by_anchor(self, text: str, start: int, end: int, position: int) -> Iterator[Target]:
        if match := _ANCHOR.match(text, end):
            anchor = unquote(match[0]).lower()
            if anchor in self._anchors:
                yield self._anchors[anchor]
            else:
                yield from self._nearest(fold(anchor), position)

    def _by_division(self, text: str, start: int, end: int, position: int) -> Iterator[Target]:
        """`Section 7.1`, `appendix A`, `the Insurance section`."""
        match = _NUMBER.match(text, end)
        division = text[start:end].lower()
        if not match:
            if division in ("section", "chapter"):
                if before := _SECTION_LATER.search(text, max(0, start - 90), start):
                    yield from self._nearest(fold(before[1]), position)
                if lead := _LEAD.match(text, start - 1) if start else None:
                    yield from self._titled(text, lead.end(), position)
            return
        labels: list[str] = []
        while match and len(labels) < TITLE_WORDS:
            labels.append(match[1])
            after = match.end()
            match = _ANOTHER_NUMBER.match(text, after) if text.startswith("s", end) else None
        if _OF_ANOTHER_WORK.match(text, after):
            return
        for label in labels:
            key = _number_key(division, label)
            if key not in self._sections and division in ("section", "chapter", "clause", "article", "§"):
                key = _number_key("", label)
            yield from self._nearest(key, position)

    def _by_title(self, text: str, start: int, end: int, position: int) -> Iterator[Target]:
        if lead := _LEAD.match(text, end):
            yield from self._titled(text, lead.end(), position)

    def _titled(self, text: str, start: int, position: int) -> Iterator[Target]:
        """A title is set off by quotes, emphasis or a capital, which `see the light` is not."""
        if text[start : start + 1].isupper() and (phrase := _PHRASE.match(text, start)):
            words = phrase[0].split()[:TITLE_WORDS]
            for count in range(len(words), 0, -1):
                key = fold(" ".join(words[:count]))
                name_goes_on = (
                    count < len(words) and words[count][0].isupper() and words[count - 1][-1] != ":"
                )
                if key in self._sections and not name_goes_on:
                    yield from self._nearest(key, position)
                    return
        for _ in range(TITLE_WORDS):
            quoted = _QUOTED.match(text, start)
            # A link says for itself where it leads.
            if not quoted or text.startswith("](", quoted.end() - 1):
                return
            yield from self._nearest(fold(quoted[1]), position)
            joiner = _JOINER.match(text, quoted.end())
            if not joiner:
                return
            start = joiner.end()

    def _nearest(self, key: bytes, position: int) -> Iterator[Target]:
        if sections := self._sections.get(key):
            after = bisect_right(sections, position, key=itemgetter(0))
            yield min(sections[max(0, after - 1) : after + 1], key=lambda near: abs(near[0] - position))[1]


def _number_key(division: str, label: str) -> bytes:
    return f"#{division}#{label}".lower().encode()


_CUES = [
    *((sign, SectionIndex._by_anchor) for sign in ("](#", 'href="#', "href='#", "]: #")),
    *((cue, SectionIndex._by_division) for word in _DIVISIONS for cue in (word, word.title(), word.upper())),
    ("§", SectionIndex._by_division),
    *((cue, SectionIndex._by_title) for word in _POINTERS for cue in (word, word.capitalize())),
]
_CUE_SEARCH = BytesAhoCorasick([cue.encode("latin-1") for cue, _ in _CUES], MatchKind.LeftmostLongest)
