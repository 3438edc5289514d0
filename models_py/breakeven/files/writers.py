"""Writers of CSV files and workbooks, and escaping against spreadsheet formula injection."""

import re
from pathlib import Path

import polars as pl
from xlsxturbo import dfs_to_xlsx

from breakeven.common.macros import load_macros

# These are Excel's limits. The row limit excludes the header.
MAX_SHEET_ROWS = 1_048_575
MAX_EXCEL_CELL_CHARACTERS = 32_767


def escape_column_name(name: str) -> str:
    """Return the column `name`, after an apostrophe if a spreadsheet would evaluate it."""
    return re.sub(load_macros().get_formula_pattern(), r"'\1", name)


def escape_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """Return `table` with an apostrophe before each cell or name that would run as a formula."""
    escaped_cells = pl.col(pl.String).str.replace(load_macros().get_formula_pattern(), "'${1}")
    return table.with_columns(escaped_cells).rename(escape_column_name)


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Write `table` to `path` as UTF-8.

    Only non-ASCII text gets a byte-order mark, which Excel needs to decode it correctly.
    """
    text = table.write_csv(float_scientific=False)
    path.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def write_workbook(table: pl.DataFrame, path: Path) -> None:
    """Write `table` to `path` as an .xlsx file, continuing on a new sheet when one is full.

    Text keeps its leading zeros and is truncated to Excel's limit. No cell becomes a formula.
    """
    text_columns = table.select(pl.col(pl.String)).columns
    table = table.with_columns(pl.col(pl.String).str.head(MAX_EXCEL_CELL_CHARACTERS))
    sheets = list(table.iter_slices(MAX_SHEET_ROWS)) or [table]
    dfs_to_xlsx(
        [(sheet, f"Sheet{number}") for number, sheet in enumerate(sheets, 1)],
        path,
        freeze_panes=True,
        header_format={"bold": True},
        # xlsxturbo treats `*` in a name as a wildcard. Such a column is still written as text.
        column_formats={name: {"num_format": "@"} for name in text_columns if "*" not in name},
        column_widths={table.get_column_index(name): 18 for name in text_columns},
        constant_memory=True,
    )
