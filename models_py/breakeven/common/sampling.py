"""Deterministic subsampling, for estimates that do not need every row."""

import polars as pl


def subsample_rows(table: pl.DataFrame, max_rows: int) -> pl.DataFrame:
    """Return a systematic sample of `table`: at most `max_rows` evenly spaced rows."""
    step = -(-table.height // max_rows)  # Ceiling division.
    return table.gather_every(step)
