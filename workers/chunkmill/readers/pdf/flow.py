"""Writes pages as one flow of text, joining the paragraphs that the end of a page or a column cuts."""

from chunkmill.model.blocks import BlockKind
from chunkmill.readers.pdf.habits import Habits
from chunkmill.readers.pdf.parts import Part
from chunkmill.readers.plain.paragraphs import runs_on
from chunkmill.readers.plain.rendering import write_note, write_table
from chunkmill.readers.rendition import BATCH_CHARS, Rendition

_PROSE = (BlockKind.PARAGRAPH, BlockKind.LIST_ITEM)


class Flow:
    def __init__(self, rendition: Rendition, habits: Habits, page_starts: list[int]) -> None:
        self._habits = habits
        self._rendition = rendition
        self._page_starts = page_starts
        self._pages = 0
        self._held: Part | None = None
        """The last paragraph or item, which the next part may continue."""
        self._notes: list[str] = []
        """The footnotes that follow it."""
        self._breaks: list[int] = []
        """Where in its text new pages begin."""
        self._previous: BlockKind | None = None

    def write_page(self, columns: list[list[Part]]) -> None:
        parts = [(part, place == 0) for column in columns for place, part in enumerate(column)]
        if parts and self._continues(parts[0][0], over_break=True):
            # The footnotes go first, so that they stay on their own page and the sentence stays whole.
            if not self._breaks:
                self._write_notes()
            self._breaks.append(self._extend(parts.pop(0)[0]))
        else:
            self.close()
            self._start_page(self._rendition.offset)
        for part, opens_column in parts:
            if (opens_column or not self._notes) and self._continues(part, over_break=opens_column):
                self._extend(part)
            elif part.kind is BlockKind.FOOTNOTE and self._held:
                self._notes.append(part.text)
            else:
                self.close()
                if part.kind in _PROSE:
                    self._held = part
                else:
                    self._write(part)

    def close(self) -> None:
        """Writes what is held back."""
        if held := self._held:
            self._write(held)
            # The rendition may put a mark before the text, but only a blank line after it.
            start = self._rendition.offset - len("\n\n") - len(held.text)
            for place in self._breaks:
                self._start_page(start + place)
            self._held, self._breaks = None, []
        self._write_notes()

    def _continues(self, part: Part, *, over_break: bool) -> bool:
        """The part carries on the sentence that is held."""
        if not self._held or part.kind is not BlockKind.PARAGRAPH or len(self._held.text) > BATCH_CHARS:
            return False
        return runs_on(self._held.text, part.text, over_page=over_break)

    def _extend(self, part: Part) -> int:
        """Adds to the held text and says where."""
        assert self._held
        self._held.text = self._habits.joined(self._held.text, part.text)
        return len(self._held.text) - len(part.text)

    def _start_page(self, offset: int) -> None:
        # A second pass over the document finds the list already filled.
        if self._pages == len(self._page_starts):
            self._page_starts.append(offset)
        self._pages += 1

    def _write_notes(self) -> None:
        for note in self._notes:
            write_note(self._rendition, note)
        self._notes = []

    def _write(self, part: Part) -> None:
        rendition = self._rendition
        follows_like = part.kind is self._previous
        self._previous = part.kind
        match part.kind:
            case BlockKind.HEADING:
                rendition.heading(part.text, part.level)
            case BlockKind.LIST_ITEM:
                label = part.mark if any(map(str.isalnum, part.mark)) else ""
                rendition.list_item(part.text, label=label, depth=part.level, continues=follows_like)
            case BlockKind.TABLE if part.table:
                write_table(rendition, part.table)
            case BlockKind.CODE:
                rendition.code(part.text)
            case BlockKind.FOOTNOTE:
                write_note(rendition, part.text)
            case BlockKind.SEPARATOR:
                rendition.separator()
            case _:
                rendition.paragraph(part.text)
