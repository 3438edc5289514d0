"""Simulated tables with the shapes of real datasets that cannot be redistributed."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.special import softmax

from benchmarks.harness import DONOR_COST
from benchmarks.processes import write_campaign
from breakeven.datasets import simulate

DONOR_SETTINGS = {
    "history": "history.csv",
    "audience": "audience.csv",
    "id": "id",
    "amount": "gift",
}
# The settings of a campaign on the output of `simulate_gift_log`.
LOG_SETTINGS: dict[str, Any] = {
    "transactions": {"file": "log.csv", "id": "id", "date": "date", "amount": "amount"},
    "as_of": {"history": "2025-10-01", "audience": "2025-12-31"},
    "cost": 5,
}


def simulate_donor_table(row_count: int, column_count: int, seed: int) -> pl.DataFrame:
    """Return `row_count` simulated donors with an `id`, a `gift` and `column_count` features."""
    people = simulate(row_count, column_count, seed=seed)
    ids = pl.int_range(seed * row_count, (seed + 1) * row_count).alias("id")
    return people.features.select(ids, pl.all(), gift=people.gift)


def write_donors(
    directory: Path, row_count: int, audience_row_count: int, column_count: int
) -> Path:
    """Write a history, an audience and a campaign to `directory`; return the campaign's path."""
    simulate_donor_table(row_count, column_count, 0).write_csv(directory / "history.csv")
    simulate_donor_table(audience_row_count, column_count, 1).drop("gift").write_csv(
        directory / "audience.csv"
    )
    return write_campaign(directory, **DONOR_SETTINGS, cost=DONOR_COST)


def simulate_kdd09_table(row_count: int = 50_000) -> pl.DataFrame:
    """Return `row_count` rows with the shape of KDD Cup 2009's small dataset.

    It has 190 numeric and 40 categorical columns. Most values are null, and 18 columns are all
    null.
    """
    rng = np.random.default_rng(2009)
    traits = rng.normal(size=(3, row_count))
    # Sparse columns come in blocks that are filled together, as from one source system.
    blocks = rng.random((8, row_count)) < 0.03
    columns = []
    for index in range(230):
        is_dense = index % 5 == 0 or (index >= 190 and index % 5 < 3)
        is_present = rng.random(row_count) < 0.9 if is_dense else blocks[index % 8]
        is_present = is_present & (index % 5 != 4 or index >= 90)
        latent = rng.normal(size=row_count) + (0.5 * traits[index % 3] if index % 4 == 0 else 0)
        values = pl.Series(f"Var{index + 1}", (np.exp(latent) * 4 ** (index % 7)).round())
        if index >= 190:
            category_count = (3, 12, 80, 600, 5000)[index // 2 % 5]
            codes = (category_count * (1 / (1 + np.exp(-latent))) ** 3).astype(np.int64)
            values = ("L" + pl.Series(codes).cast(pl.String)).alias(values.name)
        columns.append(values.scatter(np.flatnonzero(~is_present), None))
    logits = np.vstack([np.zeros(row_count), np.log([[0.013], [0.06], [0.055]]) + traits])
    outcome = (softmax(logits, axis=0).cumsum(axis=0) < rng.random(row_count)).sum(axis=0)
    labels = {
        name: np.where(outcome == code, 1, -1)
        for code, name in enumerate(("appetency", "churn", "upselling"), 1)
    }
    return pl.DataFrame(columns).with_columns(**labels)


def simulate_gift_log(row_count: int, seed: int = 0) -> pl.DataFrame:
    """Return `row_count` gifts over three years, about ten per person, with skewed frequencies."""
    rng = np.random.default_rng(seed)
    person_count = max(row_count // 10, 1)
    rate, typical_amount = rng.gamma(1.0, 1.0, person_count), rng.lognormal(3, 0.6, person_count)
    person = rng.choice(person_count, row_count, p=rate / rate.sum())
    day = np.datetime64("2023-01-01") + np.sort(rng.integers(0, 1095, row_count))
    amount = (typical_amount[person] * rng.lognormal(0, 0.3, row_count)).round(2)
    return pl.DataFrame({"id": person, "date": day, "amount": amount})
