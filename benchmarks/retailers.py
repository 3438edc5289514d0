"""Simulated retailers as training sets, with point-in-time features computed without dbt."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from breakeven.datasets import Retailer, simulate_retailer
from breakeven.datasets.retailer import EFFECT_SHAPES, WINDOW_DAYS
from breakeven.training.data import TrainingData

ID = "Customer ID"


@dataclass(frozen=True)
class RetailerTask:
    """A retailer's past contacts, and the features of its customers at the next mailing."""

    retailer: Retailer
    data: TrainingData
    audience: pl.DataFrame


def compute_features(retailer: Retailer, as_of: date) -> pl.DataFrame:
    """Return each customer's features on `as_of`, and their `revenue` in the window from it."""
    age, amount = (as_of - pl.col("Order Date")).dt.total_days(), pl.col("Amount")
    past = retailer.orders.filter(age > 0).with_columns(days=age).group_by(ID)
    days = pl.col("days")
    features = past.agg(
        recency=days.min(),
        tenure=days.max(),
        frequency=pl.len(),
        mean_amount=amount.mean().round(2),
        greatest_amount=amount.max(),
        last_amount=amount.last(),
        total_365=(amount * (days <= 365)).sum().round(2),
        **{f"count_{limit}": (days <= limit).sum() for limit in (90, 365)},
        decayed_count=(-days / 240).exp().sum().round(4),
    )
    window = pl.col("Order Date").is_between(as_of, as_of + timedelta(WINDOW_DAYS), "left")
    revenue = retailer.orders.filter(window).group_by(ID).agg(revenue=amount.sum().round(2))
    table = retailer.customers.join(features, ID, "left", maintain_order="left")
    table = table.join(revenue, ID, "left", maintain_order="left")
    return table.with_columns(pl.col("revenue").fill_null(0))


def build_task(retailer: Retailer) -> RetailerTask:
    """Return the mailings of `retailer` as a training set with arms and campaigns."""
    history = pl.concat(
        rows.join(compute_features(retailer, day), ID, maintain_order="left")
        for (day,), rows in retailer.mailings.group_by("Mail Date", maintain_order=True)
    )
    audience = compute_features(retailer, retailer.on).drop(ID, "revenue")
    revenue = history["revenue"].to_numpy()
    data = TrainingData(
        X=history[audience.columns],
        has_responded=revenue[:, None] > 0,
        weight=np.ones(len(revenue)),
        amount=revenue,
        person_index=history[ID].rank("dense").to_numpy(),
        arm=(history["Group"] == "Mailed").to_numpy().astype(np.intp),
        campaign_index=history["Mail Date"].rank("dense").to_numpy().astype(np.intp) - 1,
    )
    return RetailerTask(retailer, data, audience)


def draw_task(seed: int, customer_count: int, mailing_count: int) -> tuple[str, RetailerTask]:
    """Return an effect's shape and a retailer, whose effect size and holdouts depend on `seed`."""
    rng, shape = np.random.default_rng([seed, 1]), EFFECT_SHAPES[seed % len(EFFECT_SHAPES)]
    shares = rng.choice([0, 0.1, 0.15, 0.2, 0.3], mailing_count, p=[0.1, 0.2, 0.3, 0.2, 0.2])
    size = rng.uniform(0.7, 2)
    retailer = simulate_retailer(customer_count, shape, size, mailing_count, list(shares), seed)
    return shape, build_task(retailer)
