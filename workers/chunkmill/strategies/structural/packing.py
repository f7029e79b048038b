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
from chunkmill.strategies.structural.pieces import Piece
from chunkmill.strategies.structural.sizes import Sizes
from chunkmill.text.budgets import Ruler

# Sums of pieces can overstate a chunk, so this many cuts past the budget get an exact count too.
_OVERREACH = 3
_HASHED_CHARS = 64
_LEAD_IN = (":", "：", ":**")


class Packer:
    """Holds the pieces that are not yet in a chunk. Cut number n falls before piece n."""

    def __init__(self, sizes: Sizes, ruler: Ruler, contexts: Contexts) -> None:
        self._ruler, self._contexts = ruler, contexts
        self._min, self._max, self._overlap = sizes.min_tokens, sizes.max_tokens, sizes.overlap_tokens
        self._pieces: list[Piece] = []
        self._totals = [0]
        """The tokens before each cut."""
        self._boundaries = bytearray()
        self._first = 0
        """The next chunk's first piece."""
        self._fresh = 0
        """Its first piece that is not overlap."""

    def pack(self, batches: Iterable[list[Piece]]) -> Iterator[Candidate]:
        for batch in batches:
            self._take(batch)
            if len(self._totals) > _OVERREACH + 2:
                horizon = self._totals[-_OVERREACH - 2] - self._max - self._min
                while self._skip_blanks() and self._totals[self._fresh] < horizon:
                    yield self._next()
        self._boundaries.append(Boundary.DOCUMENT)
        while self._skip_blanks():
            yield self._next()

    def _take(self, batch: list[Piece]) -> None:
        done = self._first
        del self._pieces[:done], self._totals[:done], self._boundaries[:done]
        self._first, self._fresh = 0, self._fresh - done
        self._pieces += batch
        self._totals += accumulate([piece.tokens for piece in batch], initial=self._totals.pop())
        self._boundaries.extend([piece.boundary for piece in batch])

    def _skip_blanks(self) -> bool:
        """Move to the next piece that has text, if there is one."""
        while self._fresh < len(self._pieces):
            if not self._pieces[self._fresh].text.isspace():
                return True
            self._first = self._fresh = self._fresh + 1
        return False

    def _next(self) -> Candidate:
        candidate = self._within_sizes()
        if candidate is None and self._first < self._fresh:
            self._first = self._fresh
            candidate = self._within_sizes()
        candidate = candidate or self._outside_sizes()
        cut = self._first + len(candidate.pieces)
        self._first = self._overlap_start(cut) if self._overlap else cut
        self._fresh = cut
        return candidate

    def _within_sizes(self) -> Candidate | None:
        """The chunk up to the first heading past the minimum, or else to the best weaker boundary."""
        totals, boundaries = self._totals, self._boundaries
        low = bisect_left(totals, totals[self._fresh] + self._min, self._fresh + 1)
        high = bisect_right(totals, totals[self._first] + self._max, self._fresh) - 1
        while (cut := boundaries.find(Boundary.HEADING, low, high + 1)) >= 0:
            candidate = self._up_to(cut)
            if not candidate.fits:
                high = cut - 1
            elif self._is_full(candidate):
                return candidate
            else:
                low = cut + 1
        if high == len(self._pieces) and (candidate := self._up_to(high)).fits:
            return candidate
        for cut in self._ranked(low, min(high, len(self._pieces) - 1)):
            candidate = self._up_to(cut)
            if candidate.fits and self._is_full(candidate):
                return candidate
        return None

    def _outside_sizes(self) -> Candidate:
        """The longest chunk that fits, when what follows is too large to join it and is kept whole."""
        high = bisect_right(self._totals, self._totals[self._first] + self._max, self._first) - 1
        cuts = range(min(high + _OVERREACH, len(self._pieces)), self._first, -1)
        for cut in sorted(cuts, key=lambda cut: self._boundaries[cut] == Boundary.AFTER_HEADING):
            if (candidate := self._up_to(cut)).fits:
                return candidate
        return candidate._replace(context=self._contexts.none)

    def _ranked(self, low: int, high: int) -> Iterator[int]:
        """The cuts from `low` to `high`, best first."""
        if low > high:
            return
        totals, boundaries = self._totals, self._boundaries
        piece = self._pieces[low - 1]
        room = self._contexts.of(piece.path, piece.header or "").room
        # The cuts past `near` will hardly fit. Those that follow closely are rivals: a cut just before a
        # better one would make the next chunk too small to end there.
        near = bisect_right(totals, totals[self._first] + room + 1, low, high + 1) - 1
        rivals = range(near + 1, bisect_left(totals, totals[near] + self._min, near))
        for strength in sorted(set(boundaries[low : high + 1]) - {Boundary.AFTER_HEADING}, reverse=True):
            ranks = sorted([self._rank(cut) for cut in range(low, high + 1) if boundaries[cut] == strength])
            ahead = [self._rank(cut) for cut in rivals if boundaries[cut] >= strength]
            crowded = []
            for rank in ranks:
                cut = -rank[-1]
                reach = totals[cut] + self._min
                if cut > near or any(rival < rank and totals[-rival[-1]] < reach for rival in ahead):
                    crowded.append(cut)
                else:
                    yield cut
            yield from crowded

    def _rank(self, cut: int) -> tuple[int, bool, int, int]:
        """Lower is better: strength, not parting a lead-in from what it announces, the hash, fullness."""
        if cut == len(self._pieces):
            return -Boundary.DOCUMENT, False, 0, -cut
        after_lead_in = self._pieces[cut - 1].text[-8:].rstrip().endswith(_LEAD_IN)
        digest = crc32(self._pieces[cut].text[:_HASHED_CHARS].encode())
        return -self._boundaries[cut], after_lead_in, digest, -cut

    def _up_to(self, cut: int) -> Candidate:
        ahead = self._pieces[cut : cut + 2]
        # White space that did not fit stands between the chunk and the boundary that really ends it.
        end = (
            max(self._boundaries[cut : cut + 2])
            if ahead and ahead[0].text.isspace()
            else self._boundaries[cut]
        )
        tokens = self._totals[cut] - self._totals[self._first]
        pieces = self._pieces[self._first : cut]
        return measure(pieces, self._fresh - self._first, tokens, end, self._ruler, self._contexts)

    def _is_full(self, candidate: Candidate) -> bool:
        return candidate.tokens - (self._totals[self._fresh] - self._totals[self._first]) >= self._min

    def _overlap_start(self, cut: int) -> int:
        """The earliest sentence, or else word, that the next chunk can repeat. It stays in its section."""
        boundaries = self._boundaries
        earliest = bisect_left(self._totals, self._totals[cut] - self._overlap, self._fresh + 1, cut + 1)
        if boundaries[cut] >= Boundary.HEADING or boundaries[cut] == Boundary.AFTER_HEADING:
            return cut
        earliest = max(earliest, boundaries.rfind(Boundary.HEADING, earliest, cut))
        starts = [at for at in range(earliest, cut) if not self._pieces[at].text.isspace()]
        return min(starts, key=lambda at: boundaries[at] < Boundary.SENTENCE, default=cut)
