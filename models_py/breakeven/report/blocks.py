"""The blocks that make up a section of the page. The template renders each class."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from breakeven.report.charts import PHONE_WIDTH_CHARACTERS, Plot

# In characters. A longer first cell would be compressed by the numeric columns beside it.
MAX_SHORT_CELL_LENGTH = 28


@dataclass(frozen=True)
class TextBlock:
    text: str


@dataclass(frozen=True)
class BulletListBlock:
    title: str
    items: Sequence[str]


@dataclass(frozen=True)
class ChartBlock:
    title: str
    plot: Plot
    # `wide` fills the page's width, and `half` may share a row.
    layout: str = "wide"


class OutlineItem(NamedTuple):
    """A node of a tree, as a line of an indented outline."""

    depth: int
    condition: str
    label: str


@dataclass(frozen=True)
class TreeBlock:
    """A tree's chart, and the same nodes as an outline for narrow screens and for print."""

    title: str
    plot: Plot
    outline: Sequence[OutlineItem]


class BarCell(NamedTuple):
    """A table cell that shows `text` beside a bar, whose `length` is from 0 to 1."""

    text: str
    length: float


@dataclass(frozen=True)
class TableBlock:
    """A table whose first `text_column_count` columns hold text, and the rest numbers.

    If `total_row_count` exceeds the number of `rows`, the page refers to the warehouse's
    `source_table` for the rest. `highlighted_row` is an index into `rows`.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | BarCell]]
    text_column_count: int = 1
    total_row_count: int = 0
    source_table: str = ""
    highlighted_row: int | None = None

    @property
    def has_long_labels(self) -> bool:
        """Whether the first column needs a minimum width."""
        return any(len(row[0]) > MAX_SHORT_CELL_LENGTH for row in self.rows)

    @property
    def is_stacked(self) -> bool:
        """Whether the columns are too wide for a phone, where text wraps and numbers do not."""
        width = 0
        for index, (heading, *cells) in enumerate(zip(self.header, *self.rows, strict=True)):
            texts = [cell.text if isinstance(cell, BarCell) else cell for cell in cells]
            unbreakable_texts = (
                texts if index >= self.text_column_count else " ".join(texts).split()
            )
            width += 1 + max(map(len, [*heading.split(), *unbreakable_texts]), default=0)
        return self.has_long_labels or width > PHONE_WIDTH_CHARACTERS


@dataclass(frozen=True)
class CalculatorBlock:
    """The cost and budget inputs. `data` is the input of the calculator in page.js."""

    profit_label: str
    plot: Plot
    data: dict[str, Any] = field(default_factory=dict)


ReportBlock = TextBlock | BulletListBlock | ChartBlock | TreeBlock | TableBlock | CalculatorBlock
