"""Finds the lines that sign and date a letter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from chunkmill.model.blocks import Block
from chunkmill.strategies.tiered.markers import Markers

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
LINE_WORDS = 16

_MONTH = "(?i:" + "|".join(f"{name[:3]}(?:{name[3:]}|\\.)?" for name in MONTHS) + r"|sept\.?)"
_DAY = r"\d{1,2}(?: ?(?:st|nd|rd|th))?"
_DATE = rf"{_MONTH} {_DAY}(?: ?, ?| )\d{{4}}|(?:{_DAY} )?{_MONTH},? \d{{4}}|\d{{4}}-\d\d-\d\d"
_NAME = r"[A-Z][^\W\d]+(?: [A-Z]\.){0,2}(?: [A-Z][^\W\d]*(?:['’-][^\W\d]+)?){1,2}?(?:,? (?:Jr|Sr)\.)?"
# Bold type, a heading or a layout table may dress a signature in a Markdown rendition.
_MARKUP = re.compile(r"[*_|#\\]|<br>|/s/")


@dataclass(slots=True)
class Signature:
    """Consecutive lines with nothing on them but a closing, a name, a role or a date."""

    start: int
    end: int
    name: str = ""
    titled: bool = False
    dated: bool = False
    day: date | None = None


class SignatureFinder:
    """Fed a document's blocks in order."""

    def __init__(self, markers: Markers) -> None:
        self._part = re.compile(
            rf"(?:(?P<date>{_DATE})|(?P<role>{markers.signer_roles.source}|{markers.closings.source})"
            rf"|(?P<name>{markers.signers.source}|{_NAME}))(?:,? (?:and |& )?|,?$)"
        )
        self._open: Signature | None = None

    def feed(self, block: Block) -> Iterator[Signature]:
        """Yields each signature that this block adds to. A later block may add more to the same one."""
        for line in block.text.split("\n"):
            words = line.split(None, LINE_WORDS)
            parts = self._parts(line) if 0 < len(words) <= LINE_WORDS else []
            if parts:
                yield self._extend(block, parts)
            elif any(map(str.isalnum, line)):
                self._open = None

    def _parts(self, line: str) -> list[re.Match[str]]:
        line = " ".join(_MARKUP.sub(" ", line).split())
        parts: list[re.Match[str]] = []
        at = 0
        while at < len(line):
            part = self._part.match(line, at)
            if not part:
                return []
            parts.append(part)
            at = part.end()
        return parts

    def _extend(self, block: Block, parts: list[re.Match[str]]) -> Signature:
        signature = self._open
        # A second name belongs to what follows: a heading, or another signer.
        if signature is None or (signature.name and all(part["name"] for part in parts)):
            signature = self._open = Signature(block.start, block.end)
        signature.end = block.end
        for part in parts:
            signature.name = signature.name or part["name"] or ""
            signature.titled |= bool(part["role"])
            if part["date"] and not signature.dated:
                signature.dated, signature.day = True, _day_of(part["date"])
        return signature


def _day_of(written: str) -> date | None:
    numbers = [int(digits) for digits in re.findall(r"\d+", written)]
    month = re.search(_MONTH, written)
    try:
        if not month:
            return date(*numbers)
        day, year = numbers
        return date(year, [name[:3] for name in MONTHS].index(month[0][:3].lower()) + 1, day)
    except ValueError:
        # No day is given, or the calendar has no such day.
        return None
