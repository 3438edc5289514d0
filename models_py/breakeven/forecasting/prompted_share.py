"""Estimate the revenue that contacts cause, as a share of the revenue credited to them."""

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.common.macros import load_macros
from breakeven.config.settings import Settings

SCHEMA = {"prompted_share": pl.Float64, "log_share_sd": pl.Float64, "is_all_revenue": pl.Boolean}
# A share of 0 would leave the audience with no ranking.
MIN_SHARE = 0.001
# Credited gifts are all revenue if contacts cause less than this share of them.
ALL_REVENUE_SHARE = 0.5
# The error in the share's log-odds that the posterior omits: the model's form, and the difference
# between a list's people and the average contact.
LOGIT_SHARE_SD = 0.7
# By series, the rows whose prompted part counts, and the prior probability that there is none.
SERIES = {"uncoded": ("credited", 0.0), "standing_code": ("contacted", 0.5)}


def estimate_prompted_share(
    settings_row: DuckDBPyRelation, gift_timing: DuckDBPyRelation
) -> pl.DataFrame:
    """Return the one row of `int_prompted_share`, from the rows of `int_gift_timing`."""
    settings = Settings.from_relation(settings_row)
    if not settings.mode.has_contacts or settings.mode.has_control:
        is_all_revenue = settings.mode.is_window_revenue and not settings.mode.has_holdouts
        return pl.DataFrame([{"is_all_revenue": is_all_revenue}], SCHEMA)
    max_delay_days = max(settings.window_days or 0, int(load_macros().get_min_delay_limit_days()))
    row = compute_share(gift_timing.order("all").pl(), settings.like_campaigns, max_delay_days)
    return pl.DataFrame([row], SCHEMA)


def compute_share(
    timing: pl.DataFrame, like_campaigns: list[str], max_delay_days: int
) -> dict[str, float | bool]:
    """Return the fields of `SCHEMA` for the campaigns in `like_campaigns`, or else for all.

    A gift with its contact's code counts as prompted. Of the other series in `timing`, a case
    series estimates the prompted part. Gifts under a standing code are credited to no contact, so
    their prompted part can take the share above 1.
    """
    from breakeven.forecasting.case_series import DelayCurves, fit_case_series

    campaign, credited = pl.col("campaign"), timing.filter(role="credited")
    is_like = campaign.str.to_lowercase().is_in([name.lower() for name in like_campaigns])
    if not (similar := credited.filter(is_like)).is_empty():
        credited = similar
    if credited.is_empty():
        return {"is_all_revenue": False}
    curves = DelayCurves.from_coded_gifts(timing.filter(series="coded"), max_delay_days)
    prompted, variance = float(credited.filter(series="coded")["amount"].sum()), 0.0
    for series, (role, null_probability) in SERIES.items():
        rows = timing.filter(series=series)
        gifts = rows.filter(campaign.is_in(credited["campaign"].unique().implode()), role=role)
        if gifts.is_empty():
            continue
        fit = fit_case_series(rows.filter(pl.col("role") != "credited"), curves, null_probability)
        amounts = fit.compute_prompted_amounts(gifts)
        mean = float((fit.posterior * amounts).sum())
        prompted += mean
        variance += float((fit.posterior * (amounts - mean) ** 2).sum())
    total = float(credited["amount"].sum())
    share = max(prompted / total, MIN_SHARE)
    log_variance = np.log1p(variance / (share * total) ** 2) + (LOGIT_SHARE_SD * (1 - share)) ** 2
    return {
        "prompted_share": share,
        "log_share_sd": float(np.sqrt(log_variance)),
        "is_all_revenue": share < ALL_REVENUE_SHARE,
    }
