"""A clean simulated transaction log, and each kind of extraneous row that a CRM export adds."""

from datetime import date, timedelta

import numpy as np
import polars as pl

LOG_START, LOG_DAYS = date(2024, 1, 1), 730
RAW_LOG_KEYS = {
    "transactions": {"file": "log.csv", "id": "Donor ID", "date": "Date", "amount": "Amount"},
    "as_of": {"history": "2025-10-02", "audience": "2025-12-31", "window": "90 days"},
    "cost": 4,
    "models": ["cart"],
}


def simulate_clean_log(seed, donor_count=600):
    """Return a log in which every row is a completed cash gift."""
    rng = np.random.default_rng(seed)
    gift_counts = 1 + rng.poisson(rng.gamma(1, 4, donor_count))
    donor_ids = np.repeat(np.arange(1000, 1000 + donor_count), gift_counts)
    day_offsets = rng.integers(0, LOG_DAYS, len(donor_ids))
    return pl.DataFrame(
        {
            "Gift ID": [f"G{index}" for index in range(len(donor_ids))],
            "Donor ID": donor_ids.astype(str),
            "Date": [LOG_START + timedelta(int(offset)) for offset in day_offsets],
            "Amount": rng.integers(5, 60, len(donor_ids)).astype(float),
            "Status": "Completed",
            "Gift Type": "Cash",
        }
    )


def build_monthly_debits(log, gift_type):
    """Return 24 equal payments, 30 days apart, for each of the first 30 donors of `log`."""
    debits = [
        (
            f"D{donor_id}-{month}",
            str(donor_id),
            LOG_START + timedelta(30 * month + donor_id % 20),
            7.5,
            "Completed",
            gift_type,
        )
        for donor_id in range(1000, 1030)
        for month in range(24)
    ]
    return pl.DataFrame(debits, log.schema, orient="row")


def _sample_rows(log, rng, row_count=60, **overrides):
    """Return `row_count` rows of `log` with new gift ids and the column values in `overrides`."""
    prefix = f"X{rng.integers(10**9)}-"
    return (
        log.sample(row_count, seed=int(rng.integers(10**9)))
        .with_columns(
            **{name.replace("_", " "): pl.lit(value) for name, value in overrides.items()},
        )
        .with_columns((prefix + pl.col("Gift ID")).alias("Gift ID"))
        .select(log.columns)
    )


def _build_row_generator(column, *values):
    """Return a function that samples rows with each of `values` in `column`."""
    return lambda log, rng: pl.concat(_sample_rows(log, rng, **{column: value}) for value in values)


def _split_gifts(log, rng):
    gifts = log[:40]
    return pl.concat(gifts.with_columns(pl.col("Amount") * share) for share in (0.25, 0.75))


# Each function takes a log and a random generator, and returns rows that ingestion must exclude.
EXTRANEOUS_ROW_GENERATORS = {
    "statuses": _build_row_generator("Status", "Failed", "PENDING", "Cancelled", "Refunded"),
    "other languages": _build_row_generator(
        "Status", "Storniert", "Échoué", "Pendiente", "Mislukt"
    ),
    "types": _build_row_generator("Gift_Type", "Pledge", "Soft Credit", "Gift-in-Kind"),
    "guests": _build_row_generator("Donor_ID", "0", "anonymous"),
    "duplicates": lambda log, rng: log[100:500],
    "splits": _split_gifts,
    "placeholder dates": lambda log, rng: _sample_rows(log, rng, 20, Date=date(1900, 1, 1)),
    "future pledges": lambda log, rng: _sample_rows(
        log, rng, Date=date(2026, 6, 1), Status="Pledged"
    ),
    "legacy": lambda log, rng: _sample_rows(log, rng, 1, Amount=250_000.0, Date=date(2025, 11, 5)),
}


def add_extraneous_rows(log, kinds, seed):
    """Return `log` with the extraneous rows of each of `kinds` added, in shuffled order."""
    rng = np.random.default_rng(seed)
    extraneous_rows = [EXTRANEOUS_ROW_GENERATORS[kind](log, rng) for kind in kinds]
    return pl.concat([log, *extraneous_rows]).sample(fraction=1, shuffle=True, seed=seed)
