"""Totals of a log's windows, given by a formula."""

import numpy as np
import polars as pl

from breakeven.forecasting.window_totals import WindowTotals

WINDOW_DAYS, MEAN_AMOUNT, PERSON_COUNT = 30, 20.0, 10_000


def make_window_totals(responders):
    """Return the totals of a log whose window from each day has `responders`.

    The share of them who are known rises from 0 to 0.9, as in the export of a settled business.
    """
    day = np.arange(len(responders), dtype=float)
    known = responders * 0.9 * -np.expm1(-day / 60)
    new_people = np.round(PERSON_COUNT * np.exp(-day / 60) / 60 + 5).astype(int)
    columns = {"day": day, "is_complete": True, "new_people": new_people}
    for prefix, count in (("", responders), ("known_", known)):
        columns[f"{prefix}responders"] = count
        columns[f"{prefix}revenue"] = count * MEAN_AMOUNT
        columns[f"{prefix}square"] = count * MEAN_AMOUNT**2
    return WindowTotals(pl.DataFrame(columns), WINDOW_DAYS)
