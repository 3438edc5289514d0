"""Write the simulated exports that the manual's examples read. None of these people exist.

Usage: python examples/write_sample_data.py DIRECTORY
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from breakeven.datasets import simulate, simulate_programme
from breakeven.datasets.cannibalization import simulate_cannibalization
from breakeven.datasets.recruitment import simulate_recruitment

Tables = dict[str, pl.DataFrame]


def build_charity_tables() -> Tables:
    """Return a charity's gifts, appeals, donors, addresses and opt-outs."""
    charity = simulate_programme(4000, 2)
    row_index = pl.int_range(pl.len())
    # Every tenth donor shares a household with the donor before.
    household_number = row_index - (row_index % 10 == 9).cast(pl.Int64) + 1
    addresses = charity.donors.select(
        "Donor ID",
        pl.format("Donor {}", row_index + 1).alias("Name"),
        pl.format("{} High Street", household_number).alias("Address"),
        pl.format("H{}", household_number).alias("Household ID"),
    )
    return {
        "gifts": charity.gifts,
        "appeals": charity.appeals,
        "donors": charity.donors,
        "addresses": addresses,
        "opted_out": charity.donors.select("Donor ID").gather_every(40),
    }


def build_raw_gift_tables(gifts: pl.DataFrame) -> Tables:
    """Return `gifts` as two exports with payment statuses and two currencies."""
    rng = np.random.default_rng(0)
    statuses = ["Banked", "Failed", "Pledged", "Query"]
    raw_gifts = gifts.with_columns(
        Status=rng.choice(statuses, gifts.height, p=[0.92, 0.04, 0.03, 0.01]),
        Currency=rng.choice(["USD", "CAD"], gifts.height, p=[0.95, 0.05]),
    )
    is_2026 = pl.col("Gift Date").dt.year() == 2026
    return {"gifts_to_2025": raw_gifts.filter(~is_2026), "gifts_2026": raw_gifts.filter(is_2026)}


def build_spring_tables(row_count: int = 10_000) -> Tables:
    """Return one past campaign with its gifts, and the audience of the next."""
    past, audience = (simulate(row_count, 10, seed=seed, signal=2) for seed in (0, 1))
    donor_id = (pl.int_range(pl.len()) + 1).alias("donor_id")
    return {
        "last_spring": past.features.select(donor_id, pl.all(), gift=past.gift),
        "this_spring": audience.features.select(donor_id, pl.all()),
    }


def build_channel_test_tables(row_count: int = 12_000) -> Tables:
    """Return a randomised test of a letter, a call and no contact, and the next audience.

    A letter prompts older donors, and a call prompts younger ones.
    """
    rng = np.random.default_rng(0)
    age = rng.integers(20, 90, 2 * row_count)
    last_gift = rng.choice([10, 20, 30, 50, 100], 2 * row_count)
    channel = rng.choice(["Holdout", "Letter", "Phone"], 2 * row_count)
    letter_uplift = np.where((channel == "Letter") & (age >= 55), 0.12, 0)
    phone_uplift = np.where((channel == "Phone") & (age < 55), 0.2, 0)
    has_responded = rng.random(2 * row_count) < 0.03 + letter_uplift + phone_uplift
    gift = (last_gift * rng.lognormal(0, 0.3, 2 * row_count)).round()
    donors = pl.DataFrame(
        {
            "id": np.arange(2 * row_count) + 1,
            "age": age,
            "last_gift": last_gift,
            "channel": channel,
            "gift": np.where(has_responded, gift, 0),
        }
    )
    return {
        "channel_test": donors[:row_count],
        "channel_audience": donors[row_count:].drop("channel", "gift"),
    }


def build_recruitment_tables() -> Tables:
    """Return a mailing to prospects, its recruits' gifts, and the next prospects."""
    recruitment = simulate_recruitment()
    return {
        "prospects_2022": recruitment.history,
        "recruit_gifts": recruitment.gifts,
        "prospects": recruitment.audience,
    }


def build_holdout_tables() -> Tables:
    """Return a charity's gifts, and its appeals, each of which had a random holdout."""
    charity = simulate_cannibalization(3000, 8)
    return {"holdout_gifts": charity.gifts, "holdout_appeals": charity.appeals}


def write_sample_data(output_directory: Path) -> None:
    """Write every sample table to `output_directory` as a CSV file."""
    tables = build_charity_tables()
    tables |= build_raw_gift_tables(tables["gifts"])
    tables |= build_spring_tables() | build_channel_test_tables() | build_recruitment_tables()
    tables |= build_holdout_tables()
    output_directory.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.write_csv(output_directory / f"{name}.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the manual's simulated exports.")
    parser.add_argument("output_directory", type=Path, metavar="DIRECTORY")
    write_sample_data(parser.parse_args().output_directory)
