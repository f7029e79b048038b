"""How good a place the meeting of two pieces is for a cut."""

from enum import Enum

from chunkmill.strategies.tiered.markers import Markers
from chunkmill.strategies.tiered.pieces import OPENERS, WORDED, Piece, Role
from chunkmill.strategies.tiered.prose import (
    SENTENCE_CHARS,
    dangles,
    first_sentence,
    last_sentence,
    leaves_quote_open,
)
from chunkmill.text.sentences import ends_sentence


class Seam(Enum):
    """Where two pieces meet, with the cost of a cut there. Missing the target by half of it costs 1."""

    SHIFT = (-1.0, "a shift of topic")
    SECTION = (-0.8, "a section boundary")
    PARAGRAPH = (0.0, "a paragraph break")
    DEPENDENT = (0.3, "a paragraph break, though the next paragraph leans on this one")
    LOOSE = (3.0, "a paragraph break inside a list or a table's context")
    QUOTATION = (8.0, "a paragraph break inside a quotation")
    SENTENCE = (10.0, "a sentence end inside a long paragraph")
    ATTACHED = (20.0, "a break between text and what it introduces")
    MID_SENTENCE = (50.0, "a line or word inside a sentence")
    PROTECTED = (1e3, "a break inside a protected unit that passes the hard limit")
    FORBIDDEN = (1e6, "the only place left")

    def __init__(self, cost: float, description: str) -> None:
        self.cost = cost
        self.description = description


def seam_between(before: Piece, after: Piece, markers: Markers) -> Seam:
    if before.role in OPENERS:
        return Seam.MID_SENTENCE if after.role in OPENERS or after.joined else Seam.FORBIDDEN
    if after.joined and after.role is Role.TABLE:
        return Seam.PROTECTED
    if after.held_by or (after.role is Role.SIGNATURE and not after.joined):
        return Seam.PROTECTED
    if after.section is not before.section:
        return Seam.SECTION
    if after.joined:
        return (
            Seam.SENTENCE if ends_sentence(before.text) and before.role is after.role else Seam.MID_SENTENCE
        )
    return _paragraph_seam(before, after, markers)


def _paragraph_seam(before: Piece, after: Piece, markers: Markers) -> Seam:
    if before.role in WORDED:
        if before.text.rstrip().endswith(":") or _leads_on(before, markers):
            return Seam.ATTACHED
        if dangles(before.text) or not ends_sentence(before.text):
            return Seam.MID_SENTENCE
        if leaves_quote_open(before.text):
            return Seam.QUOTATION
    # A dash opens the attribution of a quotation.
    if after.role is Role.FOOTNOTE or (after.role is Role.PROSE and after.text.lstrip()[0] in "—–―"):
        return Seam.ATTACHED
    if after.loosely_held:
        return Seam.LOOSE
    if markers.shifts.opening(after.text) or markers.transitions.opening(after.text):
        return Seam.SHIFT
    if markers.pronouns.opening(after.text) or markers.connectives.opening(after.text):
        return Seam.DEPENDENT
    return Seam.PARAGRAPH


def _leads_on(piece: Piece, markers: Markers) -> bool:
    """Whether the piece ends with a sentence that belongs to the next paragraph."""
    return is_transition([piece], markers) or bool(markers.transitions.opening(last_sentence(piece.text)))


def is_transition(paragraph: list[Piece], markers: Markers) -> bool:
    """Whether it is one sentence that does no more than lead to the next."""
    if len(paragraph) > 1 or paragraph[0].joined or paragraph[0].role is not Role.PROSE:
        return False
    text = paragraph[0].text
    if len(text) > SENTENCE_CHARS or first_sentence(text) != text:
        return False
    return bool(
        markers.transitions.opening(text)
        or markers.shifts.opening(text)
        or markers.transition_words.within(text)
    )
