"""Transaction logs for the rolling-origin benchmark, with the columns `id`, `date` and `amount`."""

from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl

from benchmarks.harness import get_data_directory

LOG_START = date(2020, 1, 1)
# The range of the yearly log growth of acquisition, and the years of business before the log.
SCENARIOS = {
    "steady": ((-0.1, 0.1), 4),
    "growth": ((0.2, 0.7), 4),
    "decline": ((-0.9, -0.2), 4),
    "heavy tails": ((-0.3, 0.3), 4),
    "launch": ((-0.3, 0.5), 0),
    "cohort": ((0.0, 0.0), 0),
}


def _simulate_intensity(rng: np.random.Generator, years: Any) -> Any:
    """Return a relative rate at each of `years`: seasonal peaks, a random walk, monthly shocks."""
    season = np.ones(len(years))
    for height in rng.exponential([1.0, 0.4, 0.2]):
        distance = np.abs((years - rng.random() + 0.5) % 1 - 0.5)
        season += height * np.exp(-0.5 * (distance / rng.uniform(0.03, 0.12)) ** 2)
    walk = np.cumsum(rng.normal(0, rng.uniform(0.02, 0.15) / np.sqrt(365), len(years)))
    shocks = rng.normal(0, rng.uniform(0.03, 0.15), len(years))[np.arange(len(years)) // 30]
    return season / season.mean() * np.exp(walk - walk.mean() + shocks)


def simulate_log(scenario: str, seed: int, day_count: int, person_count: int) -> pl.DataFrame:
    """Return `day_count` days of a simulated log, in which about `person_count` people buy.

    People are acquired over time, buy at their own rate and drop out. In some logs a share of them
    also return near the anniversary of their first purchase, as donors do.
    """
    rng = np.random.default_rng([seed, list(SCENARIOS).index(scenario)])
    growth_range, prior_years = SCENARIOS[scenario]
    days = np.arange(-365 * prior_years, day_count)
    intensity = _simulate_intensity(rng, days / 365.25)
    acquisition = intensity ** rng.uniform(0.5, 1.5) * np.exp(
        rng.uniform(*growth_range) * days.clip(-365) / 365.25
        + rng.normal(0, 0.2, len(days))[np.arange(len(days)) // 30]
    )
    if scenario == "cohort":
        acquisition *= days < rng.uniform(60, 200)
    count = int(person_count * acquisition.sum() / acquisition[days >= -365].sum())
    first = rng.choice(len(days), count, p=acquisition / acquisition.sum())
    lifetime = 365 * rng.uniform(0.7, 4) * rng.pareto(rng.uniform(1, 2), count)
    last = np.minimum(first + lifetime, len(days) - 1).astype(int)
    shape, mean_rate = rng.uniform(0.5, 2), np.exp(rng.uniform(np.log(0.7), np.log(8)))
    rate = rng.gamma(shape, mean_rate / shape / 365, count)
    cumulative = np.cumsum(intensity)
    exposure = cumulative[last] - cumulative[first]
    person = np.repeat(np.arange(count), rng.poisson(rate * exposure))
    day = np.searchsorted(
        cumulative, cumulative[first][person] + rng.random(len(person)) * exposure[person]
    )
    people, indices = [np.arange(count), person], [first, day]
    anniversary_share = rng.choice([0, 0, 0.4])
    for year in range(1, len(days) // 365 + 1):
        anniversary = first + rng.normal(365 * year, 20, count).astype(int)
        is_returning = (anniversary <= last) & (rng.random(count) < anniversary_share)
        people.append(np.flatnonzero(is_returning))
        indices.append(anniversary[is_returning])
    person, day = np.concatenate(people), days[np.concatenate(indices)]
    person_sd, order_sd = (1.2, 0.9) if scenario == "heavy tails" else (0.7, 0.5)
    log_amount = rng.normal(3.3, person_sd, count)[person] + rng.normal(0, order_sd, len(person))
    log_amount += rng.normal(0.02, 0.04) * day / 365.25
    log = pl.DataFrame({"id": person, "day": day, "amount": np.exp(log_amount).round(2) + 1})
    start = LOG_START + timedelta(int(rng.integers(365)))
    return log.filter(pl.col("day") >= 0).select(
        "id", date=pl.lit(start) + pl.duration(days="day"), amount="amount"
    )


def load_real_log(name: str) -> pl.DataFrame:
    """Return the real log `name`."""
    directory = get_data_directory()
    if name == "cdnow":
        rows = [line.split() for line in (directory / "cdnow.txt").read_text().splitlines()[1:]]
        log = pl.DataFrame([(row[0], row[1], row[3]) for row in rows], orient="row")
        columns = pl.nth(0), pl.nth(1).str.to_date("%Y%m%d"), pl.nth(2)
    elif name == "donation_dates":
        log = pl.read_csv(directory / "donation_dates.csv", infer_schema=False)
        columns = pl.col("cust"), pl.col("date").str.to_date("%m/%d/%Y"), pl.lit(25)
    elif name == "online_retail":
        log = pl.read_parquet(directory / "online_retail.parquet").drop_nulls("CustomerID")
        amount = pl.col("Quantity") * pl.col("UnitPrice")
        columns = pl.col("CustomerID"), pl.col("InvoiceDate"), amount
    else:
        log = pl.read_parquet(directory / "complete_journey" / "transactions.parquet")
        columns = pl.col("household_id"), pl.col("transaction_timestamp"), pl.col("sales_value")
    log = log.select(
        id=columns[0].cast(pl.Float64).cast(pl.Int64),
        date=columns[1].cast(pl.Date),
        amount=columns[2].cast(pl.Float64),
    )
    return log.group_by("id", "date").agg(pl.col("amount").sum().round(2)).sort("id", "date")
