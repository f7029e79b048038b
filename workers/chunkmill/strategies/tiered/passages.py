"""Cuts the text between two standing boundaries into the passages of Tier 1."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from chunkmill.model.events import Decision
from chunkmill.strategies.tiered.markers import Markers, Rules
from chunkmill.strategies.tiered.options import Sizes
from chunkmill.strategies.tiered.pieces import (
    OPENERS,
    Piece,
    Role,
    closing_slack,
    opening_slack,
    paragraphs_of,
    rough_size,
    size_of,
)
from chunkmill.strategies.tiered.seams import Seam, is_transition, seam_between
from chunkmill.strategies.tiered.units import LIST, protect, weight_of

# Dearer than any seam outside a protected unit, so that nothing else passes the ceiling.
OVERSIZE_COST = 100
PAST_HARD_LIMIT_COST = 1e4


def cut_passages(pieces: Iterable[Piece], rules: Rules) -> Iterator[list[Piece]]:
    """Holds at most four times the hard limit, however long a section is."""
    hard, most = rules.sizes.hard_max_tokens, rules.sizes.max_tokens
    window: list[Piece] = []
    weight = 0
    for piece in pieces:
        if piece.opens_chunk and window:
            carried = _take_tail(window, piece, rules)
            yield from _drain(window, 0, rules)
            window, weight = carried, rough_size(carried)
        window.append(piece)
        weight += min(piece.tokens, most)
        if weight > 4 * hard:
            yield from _drain(window, 2 * hard, rules)
            weight = weight_of(window, rules)
    yield from _drain(window, 0, rules)


def _take_tail(window: list[Piece], following: Piece, rules: Rules) -> list[Piece]:
    """Remove and return the short end of a long section, if it opens the topic of the next."""
    sizes = rules.sizes
    if rough_size(window) <= sizes.max_tokens or size_of(window) <= sizes.max_tokens:
        return []
    if following.exception_reason or following.section.part is not window[-1].section.part:
        return []
    tail: list[Piece] = []
    for paragraph in reversed(paragraphs_of(window)):
        tail = paragraph + tail
        if paragraph[0].role is not Role.PROSE or size_of(tail) >= sizes.min_tokens:
            return []
        if (marker := rules.markers.shifts.opening(tail[0].text)) and not is_transition(tail, rules.markers):
            protect(window, rules)
            if tail[0].held_by:
                return []
            reason = f"Tail fragment ({size_of(tail)} tokens): opens a new topic with “{marker}”"
            tail[0].decisions.append(Decision(action="MERGE_FORWARD", reason=reason))
            del window[-len(tail) :]
            return tail
    return []


def _drain(window: list[Piece], keep: int, rules: Rules) -> Iterator[list[Piece]]:
    """Take passages off the front of the window until it weighs no more than `keep`."""
    sizes = rules.sizes
    if rough_size(window) > sizes.target_tokens:
        protect(window, rules)
    while window and weight_of(window, rules) > keep:
        at = _best_cut(window, rules) if size_of(window) > sizes.max_tokens else len(window)
        passage = window[:at]
        del window[:at]
        if window:
            seam = seam_between(passage[-1], window[0], rules.markers)
            reason = f"Over {sizes.max_tokens} tokens: cut after {size_of(passage)}, at {seam.description}"
            action = "SPLIT_LIST" if window[0].splits_list or window[0].held_by == LIST else "SPLIT"
            passage[-1].decisions.append(Decision(action=action, reason=reason))
        _record_transitions(passage, window[0] if window else None, rules.markers)
        yield passage


def _best_cut(window: list[Piece], rules: Rules) -> int:
    """How many pieces the first passage takes. Both it and what remains reach the minimum."""
    sizes = rules.sizes
    totals = list(accumulate((piece.tokens for piece in window), initial=0))
    opening, closing = opening_slack(window[0]), closing_slack(window[-1])
    ends = _free_ends(window, totals, sizes.min_tokens)
    best_cost, best = float("inf"), len(window)
    weight = 0
    for at, piece in enumerate(window, 1):
        weight += min(piece.tokens, sizes.max_tokens)
        if totals[at] - opening < sizes.min_tokens:
            continue
        size = totals[at] - opening - closing_slack(piece)
        if size <= sizes.max_tokens:
            cost = (2 * (size - sizes.target_tokens) / sizes.target_tokens) ** 2
        elif weight <= sizes.hard_max_tokens:
            cost = OVERSIZE_COST + 40 * weight / sizes.hard_max_tokens
        else:
            cost = PAST_HARD_LIMIT_COST + weight
        if size > sizes.max_tokens and cost + Seam.SHIFT.cost > best_cost:
            break
        if at < len(window):
            rest = totals[-1] - totals[at] - opening_slack(window[at]) - closing
            if min(size, rest) < sizes.min_tokens:
                continue
            cost += seam_between(piece, window[at], rules.markers).cost + _next_excess(
                ends, totals[at], sizes
            )
        if cost < best_cost:
            best_cost, best = cost, at
    return best


def _free_ends(window: list[Piece], totals: list[int], least: int) -> list[int]:
    """The running totals at which a passage could end without breaking a protected unit."""
    last = totals[-1] - least
    ends = [
        total
        for (before, after), total in zip(pairwise(window), totals[1:], strict=False)
        if total <= last and not after.held_by and (before.role not in OPENERS or after.role in OPENERS)
    ]
    return [*ends, totals[-1]]


def _next_excess(ends: list[int], start: int, sizes: Sizes) -> float:
    """The cost of a cut that leaves a protected unit no room in the next passage."""
    end = ends[min(bisect_left(ends, start + sizes.min_tokens), len(ends) - 1)]
    excess = end - start - sizes.max_tokens
    return 0 if excess <= 0 else min(4 + 4 * excess / sizes.max_tokens, 9)


def _record_transitions(passage: list[Piece], following: Piece | None, markers: Markers) -> None:
    for piece, after in zip(passage, [*passage[1:], following], strict=True):
        if not (after and after.joined) and is_transition([piece], markers):
            if after and after.section is piece.section:
                action, reason = "MERGE_FORWARD", "stays with the text that it introduces"
            else:
                action, reason = "MERGE_BACKWARD", "ends its section"
            if after is None or after is not following:
                piece.decisions.append(
                    Decision(action=action, reason=f"Transition on line {piece.line}: {reason}")
                )
