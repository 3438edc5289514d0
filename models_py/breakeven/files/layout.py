"""Detection of the titles, header and columns in the first rows of a text file or a sheet.

Here a cell is "numeric" if it matches NUMERIC_PATTERN, which includes dates and times.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from breakeven.common.vocabulary import KEYWORDS
from breakeven.errors import InputError, LayoutError
from breakeven.files import limits
from breakeven.files.names import deduplicate_names
from breakeven.files.notes import BLANK_ROW_NOTE, ReaderNotes, format_row_preview

HEAD_ROW_COUNT = 1_000
# A number, an amount of money, a date or a time, in any format that has no words.
NUMERIC_PATTERN = r"^[-+(.$€£¥ ]*[0-9][-+0-9.,:/()%$€£¥'\s]*(?:[eET][-+0-9:.]+Z?)?$"
# A horizontal rule under a header, or the Markdown code fence around a copied table.
DIVIDER_PATTERN = r"^(?:[-=+_:| ]+|```\w*)$"
# A possible missing-value marker, which is no evidence of a column's type.
MISSING_PATTERN = rf"^(?i:[-.?*]*|{'|'.join(map(re.escape, KEYWORDS['missing']))})$"

_MAX_HEADER_CANDIDATES = 50
_SAMPLE_ROW_COUNT = 50
_is_numeric = re.compile(NUMERIC_PATTERN).match
_is_missing = re.compile(MISSING_PATTERN).match
_is_year = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d)?$").match

CellRow = Sequence[str]


@dataclass(frozen=True)
class TableLayout:
    """The position and the columns of a table. Indices are zero-based."""

    data_start: int  # The index of the first data row.
    titles: list[CellRow]  # The non-blank rows above the data, other than the header.
    header: CellRow  # Empty if the table has no header.
    columns: dict[int, str]  # Column names by cell index.
    numeric_indices: list[int]  # The columns whose first rows are mostly numeric.


def detect_layout(
    head: Sequence[CellRow], notes: ReaderNotes, header_row: int | None
) -> TableLayout:
    """Return the layout of the table whose first rows are `head`.

    The cells of `head` are trimmed, and "" if empty. `header_row` is one-based, 0 for no header, or
    None to detect it. Skipped rows and renamed columns are recorded in `notes`.
    """
    limits.check_limit(max(map(len, head), default=0), limits.MAX_COLUMNS, "columns")
    value_counts = {index: _count_values(row) for index, row in enumerate(head) if any(row)}
    if not value_counts:
        raise InputError("it is empty. Export the table again.")
    if header_row and header_row - 1 not in value_counts:
        raise LayoutError(
            f"header_row is {header_row}, but that row is empty or not among the first "
            f"{HEAD_ROW_COUNT:,}. Give the header's row number as a spreadsheet shows it."
        )
    table_start, has_header = _find_table_start(head, value_counts, header_row)
    titles = [head[index] for index in value_counts if index < table_start]
    for index, title in zip(value_counts, titles, strict=False):
        notes.add_message(f"Skipped row {index + 1}, above the table: {format_row_preview(title)}.")
    blank_rows = [index + 1 for index in range(table_start) if index not in value_counts]
    notes.add_rows(BLANK_ROW_NOTE, blank_rows)

    first_row = head[table_start]
    header = first_row if has_header else []
    data_start = table_start + 1 if has_header else table_start
    if (
        has_header
        and data_start < len(head)
        and _is_units_row(head[data_start], head[data_start + 1 :])
    ):
        preview = format_row_preview(head[data_start])
        notes.add_message(f"Skipped row {data_start + 1}, which gives units: {preview}.")
        titles.append(head[data_start])
        data_start += 1
    body = [row for row in head[data_start:] if any(row)]
    all_indices = range(len(first_row))
    used_indices = [
        index for index in all_indices if first_row[index] or any(_get_column_values(body, index))
    ]
    if has_header:
        names = deduplicate_names({index: header[index] for index in used_indices}, notes)
    else:
        names = [f"column_{index + 1}" for index in used_indices]
        notes.add_message(
            f"Row {table_start + 1} holds values, not names, so the columns are called "
            f"{names[0]!r} and so on."
        )
    if unused_indices := sorted(set(all_indices) - set(used_indices)):
        column_numbers = ", ".join(str(index + 1) for index in unused_indices)
        notes.add_message(f"Skipped for having no name and no values: column {column_numbers}.")
    sample = [row for row in body[:_SAMPLE_ROW_COUNT] if row != header]
    numeric_indices = [
        index for index in used_indices if _is_mostly_numeric(_get_column_values(sample, index))
    ]
    columns = dict(zip(used_indices, names, strict=True))
    return TableLayout(data_start, titles, header, columns, numeric_indices)


def _find_table_start(
    head: Sequence[CellRow], value_counts: dict[int, int], header_row: int | None
) -> tuple[int, bool]:
    """Return the index in `head` of the table's first row, and whether that row is a header.

    `value_counts` maps the index of each non-blank row to its number of non-empty cells.
    """
    candidates = [
        index
        for index in value_counts
        if not re.match(f"{DIVIDER_PATTERN}|^sep=.?$", " ".join(head[index]))
    ]
    candidates = candidates[:_MAX_HEADER_CANDIDATES] or list(value_counts)
    if header_row is not None:
        return (header_row - 1, True) if header_row else (candidates[0], False)
    max_value_count = max(value_counts[index] for index in candidates)

    def get_rows_below(index: int) -> Sequence[CellRow]:
        return head[index + 1 : index + 1 + _SAMPLE_ROW_COUNT]

    # A title can be as wide as a narrow table, but then a blank row or a colon separates them.
    contiguous_counts = [
        value_counts[index]
        for index in candidates
        if index - 1 in value_counts or index + 1 in value_counts
    ]
    table_width = max(contiguous_counts, default=max_value_count)
    full_indices = [index for index in candidates if value_counts[index] >= table_width]
    for index in full_indices:
        is_separated = (
            index == full_indices[0]
            or index - 1 not in value_counts
            or head[index - 1][0].endswith(":")
        )
        row, rows_below = head[index], get_rows_below(index)
        if (
            is_separated
            and _has_numeric_column_label(row, rows_below)
            and not _has_data_values(row, rows_below)
        ):
            return index, True

    start = next(index for index in candidates if 2 * value_counts[index] > max_value_count)
    row, rows_below = head[start], get_rows_below(start)
    if _has_numeric_column_label(row, rows_below) or not _has_data_values(row, rows_below):
        return start, True
    # The rows directly above this data row are not titles, but sparse data or a sparse header.
    while start - 1 in candidates:
        start -= 1
        if not _has_data_values(head[start], get_rows_below(start)):
            return start, True
    return start, False


def _is_units_row(row: CellRow, rows_below: Sequence[CellRow]) -> bool:
    """Return whether `row` has an empty first cell, and only words above numeric columns."""
    labels = [
        (cell, _get_column_values(rows_below, index)) for index, cell in enumerate(row) if cell
    ]
    return (
        bool(labels)
        and not row[0]
        and all(not _is_numeric(cell) and _is_mostly_numeric(column) for cell, column in labels)
        and _has_numeric_column_label(row, rows_below)
    )


def _count_values(row: CellRow) -> int:
    return sum(map(bool, row))


def _get_column_values(rows: Sequence[CellRow], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and row[index]]


def _is_mostly_numeric(cells: list[str]) -> bool:
    """Return whether the first and at least half of the non-missing `cells` are numeric.

    The tolerance allows for a footer or a typing error.
    """
    matches = [bool(_is_numeric(cell)) for cell in cells if not _is_missing(cell)]
    return bool(matches) and matches[0] and 2 * sum(matches) >= len(matches)


def _has_numeric_column_label(row: CellRow, rows_below: Sequence[CellRow]) -> bool:
    """Return whether `row` has a word above a numeric column of `rows_below`, as a header does."""
    return any(
        not _is_numeric(cell)
        and not _is_missing(cell)
        and _is_mostly_numeric(_get_column_values(rows_below, index))
        for index, cell in enumerate(row)
    )


def _has_data_values(row: CellRow, rows_below: Sequence[CellRow]) -> bool:
    """Return whether any cell of `row` is evidently data, given the `rows_below` it."""
    if _is_numeric(row[0]):  # A year can be a column name, but rarely the first one.
        return True
    return any(
        _is_data_value(cell, _get_column_values(rows_below, index))
        for index, cell in enumerate(row)
        if cell
    )


def _is_data_value(cell: str, column: list[str]) -> bool:
    """Return whether `cell` is evidently another value of `column`, rather than its name."""
    if _is_year(cell):
        return bool(column) and all(map(_is_year, column))
    if _is_numeric(cell) or re.fullmatch(r"\S+@\S+\.\w+", cell):
        return True
    # A code such as D-1041 has the same letters or the same length as the codes below it.
    template = re.sub(r"\d+", "0", cell)
    matches = [
        re.sub(r"\d+", "0", value) == template or len(value) == len(cell)
        for value in column
        if re.search(r"\d", value)
    ]
    return "0" in template and 2 * sum(matches) > len(column)
