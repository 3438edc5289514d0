"""The messages that tell a user what a reader skipped or renamed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

BLANK_ROW_NOTE = "Skipped as blank"
_MAX_LISTED_ROWS = 5


@dataclass
class ReaderNotes:
    """The notes on one input. Their memory use does not grow with its row count."""

    _messages: list[str] = field(default_factory=list)
    # For each note, the number of rows that it applies to and the first of their row numbers.
    _rows_by_note: dict[str, tuple[int, list[int]]] = field(default_factory=dict)

    def add_message(self, message: str) -> None:
        self._messages.append(message)

    def add_rows(self, note: str, row_numbers: Sequence[int] | pl.Series) -> None:
        """Record that `note` applies to `row_numbers`, in addition to any earlier rows."""
        if len(row_numbers):
            row_count, listed_rows = self._rows_by_note.get(note, (0, []))
            listed_rows = [*listed_rows, *row_numbers[:_MAX_LISTED_ROWS]][:_MAX_LISTED_ROWS]
            self._rows_by_note[note] = row_count + len(row_numbers), listed_rows

    def format_messages(self) -> list[str]:
        """Return the distinct messages, and then one message for each note on rows."""
        messages = list(dict.fromkeys(self._messages))
        for note, (row_count, listed_rows) in self._rows_by_note.items():
            unit = "row" if row_count == 1 else "rows"
            listing = ", ".join(map(str, listed_rows))
            if row_count > len(listed_rows):
                listing += f" and {row_count - len(listed_rows):,} more"
            messages.append(f"{note}: {unit} {listing}.")
        return messages


def format_row_preview(cells: Sequence[str | None]) -> str:
    """Return the non-empty `cells`, joined, truncated to 80 characters and quoted for a message."""
    text = ", ".join(cell for cell in cells if cell)
    return repr(text if len(text) <= 80 else text[:77] + "...")
