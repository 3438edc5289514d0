"""Format feature values and intervals for a reader, with phrases, round numbers and currency."""

import math
from collections.abc import Callable

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.common.dates import DAYS_PER_YEAR
from breakeven.common.formatting import MIN_GROUP_SIZE, MoneyFormatter
from breakeven.features.phrases import Phrase, build_phrase, to_label
from breakeven.fitted.rules import ConditionFormatter

DAYS_PER_PERIOD = {"year": DAYS_PER_YEAR, "month": DAYS_PER_YEAR / 12, "day": 1}
COUNT_UNITS = ("times", "count")
# Rounding a threshold may move at most these shares of all rows, and of the rows on its smaller
# side, to the other side.
MAX_MOVED_SHARE, MAX_MOVED_SHARE_OF_SIDE = 0.01, 0.1


def read_phrases(profile: DuckDBPyRelation) -> dict[str, Phrase]:
    """Map each model input in `profile`, which is `int_feature_profile`, to its phrase."""
    rows = profile.filter("used_name is not null").pl().to_dicts()
    return {row["used_name"]: build_phrase(row) for row in rows}


def _format_number(value: float) -> str:
    """Return `value` as an integer from 10 up, and with two significant figures below that."""
    if abs(value) >= 2200:
        return f"{value:z,.0f}"
    if abs(value) >= 9.95:  # It may be a year, so it has no thousands separator.
        return f"{value:z.0f}"
    return f"{float(f'{value:.2g}'):zf}".rstrip("0").rstrip(".")


def _format_count(value: float, noun: str) -> str:
    number = _format_number(value)
    return f"{number} {noun}" if number == "1" else f"{number} {noun}s"


def format_quantity(value: float, unit: str, money: MoneyFormatter) -> str:
    """Return `value` rounded and formatted for a phrase's `unit`. `money` formats amounts."""
    if unit == "days":
        period = "year" if abs(value) >= 730 else "month" if abs(value) >= 60 else "day"
        # Durations of two to about ten years are rounded to half a year.
        steps = 2 if period == "year" and abs(value) < 3600 else 1
        return _format_count(round(steps * value / DAYS_PER_PERIOD[period]) / steps, period)
    if unit == "money":
        return money(value, 0 if abs(value) >= 10 or value == round(value) else 2)
    if unit == "times":
        return {"1": "once", "2": "twice"}.get(_format_number(value), _format_count(value, "time"))
    if unit == "share":
        return f"{value:.0%}"
    if unit == "presence":
        return "there" if value else "not there"
    return _format_number(value // DAYS_PER_PERIOD["year"] if unit == "age" else value)


def _format_category(phrase: Phrase, category: str) -> str:
    if phrase.unit == "presence":
        return "filled in" if category.lower() == "yes" else "blank"
    return to_label(category)


def _format_future_date(phrase: Phrase, time_text: str) -> str:
    return f"{phrase.template.removesuffix(' was {} ago')} is {time_text}"


def build_reason_formatter(
    phrases: dict[str, Phrase], money: MoneyFormatter, sample: pl.DataFrame
) -> Callable[[pl.Series], pl.Series]:
    """Return a function that maps a series of one feature's values to their reason texts.

    The series' name is a key of `phrases`. `money` formats amounts. For a phrase with texts for
    low and high values, the feature's median in `sample` separates the two.
    """

    def format_reasons(values: pl.Series) -> pl.Series:
        phrase = phrases[values.name]
        if phrase.low_text:
            is_high = values > sample[values.name].fill_null(0).median()
            reasons = is_high.replace_strict([False, True], [phrase.low_text, phrase.high_text])
            return reasons.fill_null(phrase.missing_text)

        def format_reason(value: str | float) -> str:
            if isinstance(value, str):
                return phrase.fill_template(_format_category(phrase, value))
            if phrase.unit == "days" and value < 0:
                return _format_future_date(phrase, f"in {format_quantity(-value, 'days', money)}")
            return phrase.fill_template(format_quantity(value, phrase.unit, money))

        values = values.round_sig_figs(5) if values.dtype.is_float() else values
        distinct_values = values.drop_nulls().unique()
        reasons = pl.Series([format_reason(value) for value in distinct_values], dtype=pl.String)
        return values.replace_strict(distinct_values, reasons, default=phrase.missing_text)

    return format_reasons


def _find_round_number(lower: float, upper: float) -> float:
    """Return the roundest number in (`lower`, `upper`], or else a round number near `upper`."""
    if lower < 0 <= upper:
        return 0
    magnitude = 10 ** math.floor(math.log10(abs(upper) or 1))
    steps = [magnitude, magnitude / 2, magnitude / 10]
    if magnitude >= 1:
        steps += [magnitude / 20, magnitude / 100]
    candidates = [round(math.floor(upper / step + 1e-9) * step, 12) for step in steps]
    fallback = upper if upper == round(upper) else float(f"{upper:.2g}")
    return next((candidate for candidate in candidates if candidate > lower), fallback)


def _format_threshold(threshold: float, unit: str, money: MoneyFormatter) -> str:
    """Format `threshold`, which is round already. Rounding it again would move rows across it."""
    if unit == "money":
        return money(threshold, 0 if threshold == round(threshold) else 2)
    if unit == "number" and threshold != round(threshold):
        return f"{threshold:zf}".rstrip("0")
    return format_quantity(threshold, unit, money)


class PhraseConditionFormatter(ConditionFormatter):
    """Formats a tree's conditions with `phrases`, and with thresholds that are rounded for `data`.

    For privacy, a category that few rows of `data` have is not named.
    """

    def __init__(
        self, phrases: dict[str, Phrase], money: MoneyFormatter, data: pl.DataFrame
    ) -> None:
        self._phrases, self._money, self._data = phrases, money, data
        self._distinct_values: dict[str, np.ndarray] = {}

    def format_column_name(self, name: str) -> str:
        return self._phrases[name].title

    def format_category(self, name: str, category: str) -> str:
        is_rare = (self._data[name].str.to_uppercase() == category.upper()).sum() < MIN_GROUP_SIZE
        return "(rare value)" if is_rare else _format_category(self._phrases[name], category)

    def format_membership(self, name: str, categories: str) -> str:
        return self._phrases[name].fill_template(categories)

    def _find_neighbors(self, name: str, threshold: float) -> tuple[float, float]:
        """Return the nearest values of the feature `name` up to `threshold`, and above it."""
        if name not in self._distinct_values:
            self._distinct_values[name] = self._data[name].drop_nulls().unique().sort().to_numpy()
        values = self._distinct_values[name]
        index = int(np.searchsorted(values, threshold, "right"))
        return (
            float(values[index - 1]) if index else threshold,
            float(values[index]) if index < len(values) else threshold,
        )

    def _round_threshold(self, name: str, threshold: float) -> float:
        """Round `threshold` to two significant figures, unless that moves many rows across it."""
        exact = _find_round_number(*self._find_neighbors(name, threshold))
        # The other branch of a count says "at most", which is exact, and the two must agree.
        if self._phrases[name].unit in COUNT_UNITS:
            return exact
        rounded, values = float(f"{exact:.2g}"), self._data[name].drop_nulls()
        below_count, row_count = int((values < exact).sum()), len(values)
        smaller_side_count = min(below_count, row_count - below_count)
        max_moved = min(MAX_MOVED_SHARE * row_count, MAX_MOVED_SHARE_OF_SIDE * smaller_side_count)
        moved_count = abs(int((values < rounded).sum()) - below_count)
        return rounded if moved_count <= max_moved else exact

    def format_interval(self, name: str, low: float, high: float) -> str:
        """Return the condition that the feature `name` is in the interval (`low`, `high`]."""
        phrase, bounds = self._phrases[name], {}
        if phrase.unit == "presence":
            return phrase.fill_template(format_quantity(low > -np.inf, phrase.unit, self._money))
        if low > -np.inf:
            bounds["at least"] = self._round_threshold(name, low)
        if high < np.inf:
            max_value = self._find_neighbors(name, high)[0]
            is_count = phrase.unit in COUNT_UNITS and max_value == round(max_value)
            if is_count or max_value == 0 == self._distinct_values[name][0]:
                bounds["at most"] = max_value
            else:
                bounds["under"] = self._round_threshold(name, high)
        if phrase.unit == "days" and min(bounds.values(), default=0) < 0:
            clauses = []
            for operator, days in bounds.items():
                comparison = "no later than" if operator == "at least" else "later than"
                duration = format_quantity(abs(days), "days", self._money)
                clauses.append(f"{comparison} {duration} {'ahead' if days < 0 else 'ago'}")
            return _format_future_date(phrase, " but ".join(clauses))
        texts = {
            operator: _format_threshold(threshold, phrase.unit, self._money)
            for operator, threshold in bounds.items()
        }
        if not texts:
            return f"{phrase.title} is known"
        if texts.get("at least") == texts.get("at most", "") or bounds == {"at most": 0}:
            return phrase.fill_template(texts["at most"])
        if texts.get("at least") == texts.get("under", ""):
            return phrase.fill_template(f"about {texts['under']}")
        return phrase.fill_template(
            " but ".join(f"{operator} {text}" for operator, text in texts.items())
        )
