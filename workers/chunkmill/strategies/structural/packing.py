"""Chooses where each chunk ends.

A choice looks no further ahead than the maximum and the minimum together, and does not depend on where
the text stands in its document. So the chunks do not depend on how the input was batched, and after an
edit they soon fall back into step.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from zlib import crc32

from chunkmill.strategies.structural.boundaries import Boundary
from chunkmill.strategies.structural.candidates import Candidate, measure
from chunkmill.strategies.structural.contexts import Contexts
from chunkmill.strategies.structural.pieces import Pieces
from chunkmill.strategies.structural.sizes import Sizes
from chunkmill.text.budgets import Ruler

# A sum of pieces can overstate a chunk, so this many cuts past the budget may get an exact count too.
_OVERREACH = 3
_HASHED_CHARS = 64
# A line that ends in a colon or in bold type announces what follows it.
_LEAD_INS = (":", "：", "**")
_HEADING, _AFTER_HEADING = Boundary.HEADING, Boundary.AFTER_HEADING
_NEVER = {_AFTER_HEADING}


class Packer:
    """Packs `pieces`, and drops them once they are in a chunk. Cut number n falls before piece n."""

    def __init__(self, pieces: Pieces, sizes: Sizes, ruler: Ruler, contexts: Contexts) -> None:
        self._pieces, self._ruler, self._contexts = pieces, ruler, contexts
        self._min, self._max, self._overlap = sizes.min_tokens, sizes.max_tokens, sizes.overlap_tokens
        self._totals = [0]
        """The tokens before each cut."""
        self._first = 0
        """The next chunk's first piece."""
        self._fresh = 0
        """Its first piece that is not overlap."""

    def pack(self, arrivals: Iterable[None]) -> Iterator[list[Candidate]]:
        """The candidates' indexes hold until the next list is asked for."""
        pieces = self._pieces
        for _ in arrivals:
            pieces.drop(self._first)
            self._first, self._fresh = 0, self._fresh - self._first
            self._totals = totals = [0, *accumulate(pieces.tokens)]
            if len(totals) > _OVERREACH + 2:
                yield self._starting_before(
                    bisect_left(totals, totals[-_OVERREACH - 2] - self._max - self._min)
                )
        pieces.boundaries.append(Boundary.DOCUMENT)
        yield self._starting_before(len(pieces.texts))

    def _starting_before(self, horizon: int) -> list[Candidate]:
        texts, chosen = self._pieces.texts, []
        while self._fresh < horizon:
            if texts[self._fresh].isspace():
                self._first = self._fresh = self._fresh + 1
            else:
                chosen.append(self._next())
        return chosen

    def _next(self) -> Candidate:
        chosen = self._within_sizes()
        if chosen is None and self._first < self._fresh:
            self._first = self._fresh
            chosen = self._within_sizes()
        chosen = chosen or self._outside_sizes()
        self._first = self._overlap_start(chosen.cut) if self._overlap else chosen.cut
        self._fresh = chosen.cut
        return chosen

    def _within_sizes(self) -> Candidate | None:
        """The chunk up to the first heading past the minimum, or else to the best weaker boundary."""
        totals, boundaries, last = self._totals, self._pieces.boundaries, len(self._pieces.blocks)
        full = self._min + totals[self._fresh] - totals[self._first]
        low = bisect_left(totals, totals[self._first] + full, self._fresh + 1)
        high = bisect_right(totals, totals[self._first] + self._max, self._fresh) - 1
        while (cut := boundaries.find(_HEADING, low, high + 1)) >= 0:
            candidate = self._up_to(cut)
            if not candidate.fits:
                high = cut - 1
            elif candidate.tokens < full:
                low = cut + 1
            else:
                return candidate
        if high == last and (candidate := self._up_to(last)).fits:
            return candidate
        return self._at_weaker_boundary(low, high if high < last else last - 1, full)

    def _at_weaker_boundary(self, low: int, high: int, full: int) -> Candidate | None:
        """Tries the cuts from `low` to `high`: strongest first, then by rank, the awkward ones last."""
        texts = self._pieces.texts
        for strength in sorted(set(self._pieces.boundaries[low : high + 1]) - _NEVER, reverse=True):
            crowded, lead_ins = [], []
            for rank, back in sorted(self._ranked(low, high + 1, strength)):
                if texts[-back - 1][-8:].rstrip().endswith(_LEAD_INS):
                    lead_ins.append(-back)
                elif self._has_better_cut_close_after(-back, rank):
                    crowded.append(-back)
                elif (candidate := self._up_to(-back)).fits and candidate.tokens >= full:
                    return candidate
            for candidate in map(self._up_to, crowded + lead_ins):
                if candidate.fits and candidate.tokens >= full:
                    return candidate
        return None

    def _outside_sizes(self) -> Candidate:
        """The longest chunk that fits, when what follows is too large to join it and is kept whole."""
        boundaries = self._pieces.boundaries
        high = bisect_right(self._totals, self._totals[self._first] + self._max, self._first) - 1
        cuts = range(min(high + _OVERREACH, len(self._pieces.blocks)), self._first, -1)
        for cut in sorted(cuts, key=lambda cut: boundaries[cut] == _AFTER_HEADING):
            if (candidate := self._up_to(cut)).fits:
                return candidate
        # One code point and its context pass a tiny budget.
        candidate = self._up_to(self._first + 1)
        candidate.context = self._contexts.none
        return candidate

    def _ranked(self, start: int, stop: int, strength: int) -> list[tuple[float, int]]:
        """The cuts of one strength, each with its rank. They are negated, so that of equals the last wins.

        A rank is a hash of the text after the cut, over the size that the cut gives the chunk. So its chance
        of being the lowest is in proportion to that size, which makes for fewer and fuller chunks.
        """
        texts, boundaries, totals = self._pieces.texts, self._pieces.boundaries, self._totals
        before, most, ranked = totals[self._first], self._max, []
        for cut in range(start, stop):
            if boundaries[cut] == strength:
                size = totals[cut] - before or 1
                ranked.append(
                    (crc32(texts[cut][:_HASHED_CHARS].encode()) / (size if size < most else most), -cut)
                )
        return ranked

    def _has_better_cut_close_after(self, cut: int, rank: float) -> bool:
        """Whether a better cut lies just out of reach, too near for the next chunk to end at it."""
        totals, boundaries = self._totals, self._pieces.boundaries
        if totals[cut] + self._min <= totals[self._first] + self._contexts.least_room:
            return False
        reach = totals[self._first] + self._contexts.of(self._pieces.paths[cut - 1]).room
        if totals[cut] + self._min <= reach:
            return False
        start = bisect_right(totals, reach, cut + 1)
        stop = bisect_left(totals, totals[cut] + self._min, start)
        if start == stop:
            return False
        strength, strongest = boundaries[cut], max(boundaries[start:stop])
        if strongest != strength:
            return strongest > strength
        return min(self._ranked(start, stop, strength))[0] < rank

    def _up_to(self, cut: int) -> Candidate:
        total = self._totals[cut] - self._totals[self._first]
        return measure(self._pieces, self._first, cut, total, self._ruler, self._contexts)

    def _overlap_start(self, cut: int) -> int:
        """The earliest sentence, or else word, that the next chunk can repeat. It stays in its section."""
        texts, boundaries = self._pieces.texts, self._pieces.boundaries
        if boundaries[cut] >= _HEADING or boundaries[cut] == _AFTER_HEADING:
            return cut
        earliest = bisect_left(self._totals, self._totals[cut] - self._overlap, self._fresh + 1, cut + 1)
        earliest = max(earliest, boundaries.rfind(_HEADING, earliest, cut))
        starts = [at for at in range(earliest, cut) if not texts[at].isspace()]
        return min(starts, key=lambda at: boundaries[at] < Boundary.SENTENCE, default=cut)
