"""Compare the arms of a contact log within each mailing, with cluster-robust standard errors.

Each function takes the rows of `holdouts.select_arms`.
"""

from typing import NamedTuple

import polars as pl

from breakeven.metrics.estimates import sum_squared_cluster_totals

# An imbalance is plain if it has both this z-score, which chance gives 7 times in a million, and
# this standardized mean difference.
MIN_Z_SCORE, MIN_STANDARDIZED_DIFFERENCE = 4.5, 0.1
# What is true of the control arm if its mean of a covariate is the lower, and the higher. Taking
# turns at being held out is no fault.
_CAUSES = {
    "recency": ("had paid more recently", "had paid less recently"),
    "frequency": ("had paid less often", "had paid more often"),
    "monetary": ("had paid less", "had paid more"),
    "other_holdouts": (None, "were held out of other campaigns far more often"),
    "is_recontacted": ("got another contact within the window less often", None),
}
# Chance exceeds this once in 40. That costs only precision, where a miss overstates the effect.
MIN_CATCH_UP_Z_SCORE = 1.96
_MAILING = ("code", "contact_date")


class Imbalance(NamedTuple):
    """How the control arm differs, apart from the contact, by `difference` standard deviations."""

    cause: str
    difference: float

    def format_cause(self) -> str:
        return (
            f"those held out {self.cause} than those contacted, by {abs(self.difference):.1f} "
            "standard deviations"
        )


def _estimate_differences(arms: pl.DataFrame, column: str) -> tuple[float, float, float]:
    """Return the control arm's excess in `column`, its standard error, and the column's deviation.

    This is a regression on the arm with a fixed effect for each mailing. The error is the
    sandwich estimate under the null hypothesis, clustered by `cluster_index`.
    """
    arm, value = (
        pl.col(name).cast(pl.Float64) - pl.col(name).mean().over(_MAILING)
        for name in ("is_control", column)
    )
    centered = arms.select(arm=arm, value=value)
    scores = (centered["arm"] * centered["value"]).to_numpy()
    information = float((centered["arm"] ** 2).sum())
    return (
        float(scores.sum()) / information,
        sum_squared_cluster_totals(scores, arms["cluster_index"].to_numpy()) ** 0.5 / information,
        (float((centered["value"] ** 2).sum()) / arms.height) ** 0.5,
    )


def find_imbalance(arms: pl.DataFrame) -> Imbalance | None:
    """Return the largest plain imbalance between the arms, or None."""
    imbalances = []
    for covariate, causes in _CAUSES.items() if arms.height else ():
        difference, error, deviation = _estimate_differences(arms, covariate)
        threshold = max(MIN_Z_SCORE * error, MIN_STANDARDIZED_DIFFERENCE * deviation, 1e-9)
        if abs(difference) > threshold and (cause := causes[difference > 0]):
            imbalances.append(Imbalance(cause, difference / deviation))
    return max(imbalances, key=lambda imbalance: abs(imbalance.difference), default=None)


def remove_imbalanced_campaigns(arms: pl.DataFrame) -> tuple[pl.DataFrame, Imbalance | None]:
    """Return the rows of the balanced campaigns, and an imbalance of the others.

    No rows remain if the others hold most of the exported holdouts, or if the rest is imbalanced
    when pooled: the method of selection is then at fault, and not one campaign. A recorded run's
    draw is random, and its imbalance, as in a plan's later appeals, removes only that campaign.
    """
    balanced, imbalance = [arms.clear()], None
    month = pl.col("contact_date").dt.truncate("1mo")
    for _, rows in arms.group_by("code", month, maintain_order=True):
        if campaign_imbalance := find_imbalance(rows):
            imbalance = campaign_imbalance
        else:
            balanced.append(rows)
    remaining = pl.concat(balanced)
    pooled_imbalance = find_imbalance(remaining)
    remaining_count, exported_count = (
        rows.filter("is_control", "is_exported").height for rows in (remaining, arms)
    )
    if pooled_imbalance or 2 * remaining_count < exported_count:
        return arms.clear(), imbalance or pooled_imbalance
    return remaining, imbalance


def has_catch_up(arms: pl.DataFrame) -> bool:
    """Return whether the control arm has clearly more `next_revenue` than the contacted arm."""
    if arms.is_empty():
        return False
    difference, error, _ = _estimate_differences(arms, "next_revenue")
    return difference > MIN_CATCH_UP_Z_SCORE * error


def compute_relative_error(arms: pl.DataFrame) -> float | None:
    """Return the average effect's standard error over a contact's mean revenue, if that is > 0."""
    mean_revenue = arms.select(pl.col("revenue").filter(~pl.col("is_control")).mean()).item()
    if mean_revenue <= 0:
        return None
    return round(_estimate_differences(arms, "revenue")[1] / float(mean_revenue), 4)
