"""Compare the model's policy with the baseline's: the rows of the mart `policy_comparison`."""

from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from breakeven.config import Campaign
from breakeven.metrics.estimates import Z90
from breakeven.metrics.experiments import (
    MIN_GROUP_SIZE,
    compute_difference_se,
    compute_group_moments,
)
from breakeven.runs.policy_groups import (
    POLICY_GIFTS_DIRECTORY,
    POLICY_GIFTS_SCHEMA,
    SentRun,
    list_sent_runs,
    read_policy_members,
)
from breakeven.runs.record import list_runs, read_record, translate_record_errors

POLICY_COMPARISON_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("run", "measure"), pl.String),
    **dict.fromkeys(("start_date", "end_date"), pl.Date),
    **dict.fromkeys(("campaign_count", "unreconciled_count", "missing_days"), pl.Int64),
    **dict.fromkeys(("model_people", "baseline_people"), pl.Int64),
    **dict.fromkeys(("model_mean", "baseline_mean", "difference"), pl.Float64),
    **dict.fromkeys(("difference_low", "difference_high"), pl.Float64),
    "verdict": pl.String,
}
TOO_CLOSE_TO_CALL = "too close to call"
_MEASURES = {
    "net_income": pl.col("net_income"),
    "gifts": pl.col("gift_count"),
    "active_donors": pl.col("gift_count") > 0,
}


class _Gifts(NamedTuple):
    """The gifts that the reconciliations of a campaign stored, with none repeated."""

    # The gifts from transaction logs, and the days that those logs span.
    logged: pl.DataFrame
    logged_days: set[date]
    # The gifts from other results files, by the directory of the run that they answer.
    by_run: dict[Path, pl.DataFrame]


def _list_days(start_date: date, end_date: date) -> list[date]:
    return [start_date + timedelta(offset) for offset in range((end_date - start_date).days + 1)]


def _read_gifts(campaign: Campaign) -> _Gifts:
    """Return the stored gifts of `campaign`. For each day, the log that ends last counts."""
    logs, by_run = [], {}
    for directory in reversed(list_runs(campaign)):
        if paths := list(directory.glob(f"{POLICY_GIFTS_DIRECTORY}/*.parquet")):
            with translate_record_errors(directory):
                table = pl.read_parquet(max(paths), glob=False)
            if table["log_end"].first() is None:
                by_run[directory] = table
            else:
                logs.append(table)
    tables, days = [pl.DataFrame(schema=POLICY_GIFTS_SCHEMA)], set[date]()
    for log in sorted(logs, key=lambda log: log["log_end"][0], reverse=True):
        new_days = set(_list_days(log["log_start"][0], log["log_end"][0])) - days
        tables.append(log.filter(pl.col("order_date").is_in(list(new_days))))
        days |= new_days
    return _Gifts(pl.concat(tables), days, by_run)


def _add_campaign(totals: pl.DataFrame, run: SentRun, gifts: pl.DataFrame) -> pl.DataFrame:
    """Return `totals` plus each person's `gifts`, and less the cost of their contact in `run`."""
    metadata, people = read_record(run.directory)
    incomes = gifts.select(
        "id", net_income=metadata["margin"] * pl.col("amount"), gift_count=pl.col("amount") > 0
    )
    costs = people.remove("is_control").select("id", net_income=-pl.col("cost"))
    return (
        pl.concat([totals, incomes, costs], how="diagonal_relaxed")
        .group_by("id", maintain_order=True)
        .sum()
    )


def compare_groups(people: pl.DataFrame, outcome: pl.Expr) -> dict[str, Any]:
    """Return the columns that compare `outcome` by the `policy` of `people`, by `cluster`."""
    groups = [people.filter(policy=policy) for policy in ("model", "baseline")]
    model, baseline = (compute_group_moments(group, outcome) for group in groups)
    row: dict[str, Any] = {"verdict": TOO_CLOSE_TO_CALL}
    for name, moments in (("model", model), ("baseline", baseline)):
        row[f"{name}_people"] = moments.person_count
        row[f"{name}_mean"] = moments.mean if moments.person_count else None
    if min(group["cluster"].n_unique() for group in groups) < MIN_GROUP_SIZE:
        return row
    difference = model.mean - baseline.mean
    half_width = Z90 * compute_difference_se(model, baseline)
    if abs(difference) > half_width:
        row["verdict"] = "model" if difference > 0 else "baseline"
    low, high = difference - half_width, difference + half_width
    return row | {"difference": difference, "difference_low": low, "difference_high": high}


def _generate_rows(runs: list[SentRun], gifts: _Gifts) -> Iterator[dict[str, Any]]:
    """Yield the cumulative comparison after each of `runs` that `gifts` reach."""
    members, log_end = read_policy_members(runs), max(gifts.logged_days, default=date.min)
    has_amounts = read_record(runs[0].directory)[0]["has_amounts"]
    totals = pl.DataFrame(
        schema={"id": pl.String, "net_income": pl.Float64, "gift_count": pl.Int64}
    )
    campaign_count, unreconciled_count, missing_days = 0, 0, 0
    for index, run in enumerate(runs):
        end_date = None
        if run.send_date and run.send_date <= log_end:
            next_date = runs[index + 1].send_date if runs[index + 1 :] else None
            end_date = min(log_end, (next_date or date.max) - timedelta(1))
            period_gifts = gifts.logged.filter(
                pl.col("order_date").is_between(run.send_date, end_date)
            )
            missing_days += len(set(_list_days(run.send_date, end_date)) - gifts.logged_days)
        elif run.directory in gifts.by_run:
            period_gifts = gifts.by_run[run.directory]
        else:
            continue
        campaign_count += 1
        unreconciled_count += not run.is_reconciled
        entered = members.filter(pl.col("entry_index") <= index)
        totals = _add_campaign(totals, run, period_gifts)
        people = entered.join(totals, on="id", how="left", maintain_order="left").fill_null(0)
        totals = people.select(totals.columns)
        period = {
            "run": run.directory.name,
            "start_date": runs[0].send_date,
            "end_date": end_date,
            "campaign_count": campaign_count,
            "unreconciled_count": unreconciled_count,
            "missing_days": missing_days,
        }
        for measure, outcome in _MEASURES.items():
            if has_amounts or measure != "net_income":
                yield period | {"measure": measure} | compare_groups(people, outcome)


def compare_policies(campaign: Campaign) -> pl.DataFrame:
    """Return a row for each measure and mailing of `campaign` since it set `baseline_share`."""
    runs = list_sent_runs(campaign)
    rows = list(_generate_rows(runs, _read_gifts(campaign))) if runs else []
    return pl.DataFrame(rows, POLICY_COMPARISON_SCHEMA)
