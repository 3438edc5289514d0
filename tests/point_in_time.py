"""Generated point-in-time tables, and the values that pandas joins from them."""

from datetime import date, timedelta

import pandas as pd
import polars as pl

from breakeven.features.candidates import build_column_feature
from breakeven.features.recipe import ColumnSpec, JoinSpec, Recipe

START_DATE = date(2025, 1, 1)
DAY_COUNT = 20


def simulate_versions(rng, keys, start_date=START_DATE, day_count=DAY_COUNT):
    """Return up to five versions of each of `keys`, shuffled, with gaps and missing values."""
    rows = []
    for key in keys:
        days = sorted(map(int, rng.choice(day_count, rng.integers(0, 6), replace=False)))
        for start, end in zip(days, [*days[1:], None], strict=False):
            if rng.random() < 0.2:
                end = int(rng.integers(start + 1, (end or day_count) + 1))
            score = None if rng.random() < 0.1 else round(float(rng.normal(50, 10)), 2)
            tier = str(rng.choice(["GOLD", "SILVER", "BRONZE"]))
            valid_to = end and start_date + timedelta(end)
            rows.append((key, start_date + timedelta(start), valid_to, score, tier))
    schema = {"key": pl.String, "valid_from": pl.Date, "valid_to": pl.Date}
    versions = pl.DataFrame(rows, schema | {"score": pl.Float64, "tier": pl.String}, orient="row")
    return versions[rng.permutation(len(rows))]


def simulate_contacts(rng, keys, count=300):
    """Return `count` contacts, in the order of `id`, each with one of `keys` and a date."""
    dates = [START_DATE + timedelta(int(day)) for day in rng.integers(-1, DAY_COUNT + 2, count)]
    ids = [f"c{index:04}" for index in range(count)]
    return pl.DataFrame({"id": ids, "key": rng.choice(keys, count), "as_of": dates})


def merge_latest_versions(contacts, versions, has_valid_to=True):
    """Return the `score` and `tier` of each of `contacts`, in order, by `pandas.merge_asof`."""
    merged = pd.merge_asof(
        contacts.with_row_index().sort("as_of").to_pandas(),
        versions.sort("valid_from").to_pandas(),
        left_on="as_of",
        right_on="valid_from",
        by="key",
        allow_exact_matches=False,
    )
    if has_valid_to:
        merged.loc[merged["valid_to"] < merged["as_of"], ["score", "tier"]] = None
    return pl.from_pandas(merged.sort_values("index")[["score", "tier"]])


def build_recipe(has_valid_to=True):
    """Return a recipe that joins `versions` to the people by `key`, for the feature `score`."""
    columns = [
        ("history", "id", "text", ["id"]),
        ("history", "key", "text", ["key"]),
        ("history", "as_of", "date", ["as_of"]),
        ("versions", "key", "text", ["key"]),
        ("versions", "valid_from", "date", ["valid_from"]),
        ("versions", "valid_to", "date", ["valid_to"]),
        ("versions", "score", "number", []),
    ]
    join = JoinSpec(
        source="versions",
        key_column="key",
        date_column="valid_from",
        is_point_in_time=True,
        valid_to_column="valid_to" if has_valid_to else None,
        parent="history",
        parent_column="key",
        root_column="key",
    )
    specs = [
        ColumnSpec(source=source, name=name, kind=kind, roles=roles)
        for source, name, kind, roles in columns
    ]
    feature = build_column_feature("score", "versions", "value", "score")
    return Recipe(columns=specs, joins=[join]).prune_to_features([feature])
