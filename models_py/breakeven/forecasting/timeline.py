"""The history's campaigns in time: which can be tested forward, and what each test may know."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.common.dates import DAYS_PER_YEAR
from breakeven.config.settings import Settings
from breakeven.forecasting.limits import MIN_RESPONDER_COUNT, SAME_SEASON_DAYS
from breakeven.forecasting.window_totals import WindowTotals

# Older campaigns have little predictive value, and more rows only increase the run time.
MAX_TEST_AGE_DAYS, MAX_TEST_ROWS = 2 * DAYS_PER_YEAR, 250_000
TARGET_TEST_CAMPAIGNS = 4
# A contact's date, in days since 1970.
CONTACT_DAY = pl.col("as_of_date").cast(pl.Float64)


def to_epoch_day(day: date) -> int:
    """Return the number of days from 1970-01-01 to `day`."""
    return (day - date(1970, 1, 1)).days


def is_selected_population(settings: Settings, contacts: pl.DataFrame) -> bool:
    """Return whether the user selected `contacts`. Otherwise they are everybody in the log."""
    return settings.mode.has_contacts or not contacts["source_row"].has_nulls()


@dataclass(frozen=True)
class Timeline:
    """A value for each campaign, oldest first. Dates are in days since 1970."""

    names: list[str]
    send_days: FloatArray
    # The day by which its outcome was fully observed.
    label_complete_days: FloatArray
    row_counts: NDArray[np.int64]
    responder_counts: NDArray[np.int64]
    log_start_day: float = -np.inf
    # None unless the campaigns are windows of a transaction log, which reach everybody.
    window_totals: WindowTotals | None = None

    @property
    def lookback_coverage(self) -> FloatArray:
        """The share of a year that the log covers before each campaign, and at least 0.1.

        Below 1, features are truncated, and so are not comparable with later ones.
        """
        return np.clip((self.send_days - self.log_start_day) / DAYS_PER_YEAR, 0.1, 1)

    def find_completed_before(self, campaign: int) -> BoolArray:
        """Mark the campaigns whose outcomes were known when the one at `campaign` was sent."""
        return self.label_complete_days <= self.send_days[campaign]

    @property
    def is_sizeable(self) -> BoolArray:
        """Mark the campaigns that are more than a few contacts, whatever their own response.

        The overall response rate predicts `MIN_RESPONDER_COUNT` responders for such a campaign, or
        it is at least half as large as the campaign of the median contact.
        """
        counts = self.row_counts
        median_count = np.quantile(counts, 0.5, weights=counts, method="inverted_cdf")
        expected_responders = counts * self.responder_counts.sum() / counts.sum()
        return (expected_responders >= MIN_RESPONDER_COUNT) | (2 * counts >= median_count)

    def select_test_campaigns(self) -> NDArray[np.intp]:
        """Return the indices of the latest campaigns that have enough earlier data to train on."""
        is_known = np.array([self.find_completed_before(index) for index in range(len(self.names))])
        minority_counts = np.minimum(
            is_known @ self.responder_counts, is_known @ (self.row_counts - self.responder_counts)
        )
        tests = np.flatnonzero((minority_counts >= MIN_RESPONDER_COUNT) & self.is_sizeable)
        is_preferred = (
            (self.send_days[tests] >= self.send_days[0] + DAYS_PER_YEAR - SAME_SEASON_DAYS)
            & (self.send_days[tests] > self.send_days[-1] - MAX_TEST_AGE_DAYS)
            & (self.row_counts[tests][::-1].cumsum()[::-1] <= MAX_TEST_ROWS)
        )
        tests = tests[-max(is_preferred.sum(), min(TARGET_TEST_CAMPAIGNS, (len(tests) + 1) // 2)) :]
        return tests if self.responder_counts[tests].sum() >= MIN_RESPONDER_COUNT else tests[:0]


def build_timeline(
    settings: Settings, history: pl.DataFrame, window_totals: pl.DataFrame
) -> Timeline | None:
    """Summarize the contacts in `history` by campaign. Return None if there is only one.

    `window_totals` has the rows of `int_window_totals`, in order.
    """
    campaigns = (
        history.group_by("campaigns_ago")
        .agg(
            name=pl.col("campaign").first(),
            send_days=CONTACT_DAY.min(),
            label_complete_days=pl.col("settled_on").cast(pl.Float64).max(),
            row_counts=pl.len().cast(pl.Int64),
            responder_counts=(pl.col("response_bits") > 0).sum().cast(pl.Int64),
        )
        .sort("campaigns_ago", descending=True)
    )
    if campaigns.height == 1:
        return None
    totals = None
    if settings.window_days and not is_selected_population(settings, history):
        totals = WindowTotals(window_totals.with_columns(day=CONTACT_DAY), settings.window_days)
    return Timeline(
        campaigns["name"].to_list(),
        **{column.name: column.to_numpy() for column in campaigns.drop("campaigns_ago", "name")},
        log_start_day=to_epoch_day(settings.log_start) if settings.log_start else -np.inf,
        window_totals=totals,
    )
