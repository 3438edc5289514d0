"""Tables that show how the learners treat each feature."""

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.common.macros import quote_identifier, quote_literal
from breakeven.features.frames import read_contacts, read_features
from breakeven.forecasting.stored_fits import StoredFits

BINARY_FEATURES_SCHEMA = {
    **dict.fromkeys(("feature_name", "kind", "rule_sql"), pl.String),
    "support": pl.Int64,
}
MIN_SUPPORT, THRESHOLD_BIN_COUNT = 100, 10


def assign_imputation_tiers(feature_profile: DuckDBPyRelation) -> pl.DataFrame:
    """Return the imputation tier of each feature in `feature_profile`."""
    from breakeven.learn.impute.tiers import assign_tiers

    counts = feature_profile.pl().with_columns(
        column_name="feature_name", is_text=pl.col("kind").is_in(["text", "flag"])
    )
    return assign_tiers(counts, counts["used_as"].count())


def list_binary_features(contacts: DuckDBPyRelation, features: DuckDBPyRelation) -> pl.DataFrame:
    """Return as SQL the binary tests on `features` that the history in `contacts` supports.

    The stumps and the selectors choose among these.
    """
    from breakeven.learn.core.binary_features import build_binary_features, sum_where_true

    history = read_contacts("history", contacts, "contact_key")
    binary = build_binary_features(
        read_features(history, features), MIN_SUPPORT, THRESHOLD_BIN_COUNT
    )
    encoded, rows = binary.encoded, []
    support = sum_where_true(encoded, binary.row_counts)
    for column, source in enumerate(encoded.sources):
        name, bins = quote_identifier(source.name), encoded.get_bin_slice(column)
        for code in np.flatnonzero(binary.is_supported[bins]):
            if code == 0:
                test = "missing", f"{name} is null"
            elif source.is_text:
                test = (
                    "level",
                    f"fold({name}) = {quote_literal(encoded.categories[column][code - 1])}",
                )
            else:
                test = "threshold", f"{name} <= {quote_literal(encoded.values[bins][code])}::double"
            rows.append((source.name, *test, int(support[bins][code])))
    return pl.DataFrame(rows, BINARY_FEATURES_SCHEMA, orient="row")


def rank_selected_features(stored: StoredFits) -> pl.DataFrame:
    """Return the score and rank that `select` gave each feature in the final fit of `stored`."""
    ranking = pl.DataFrame(
        schema={"column_name": pl.String, "score": pl.Float64, "is_selected": pl.Boolean}
    )
    if (selector := stored.settings.method.select.name) != "none":
        ranking = stored.read_table(stored.fits[0], "feature_ranking")
    rank = pl.col("score").rank("ordinal", descending=True).cast(pl.Int64)
    return ranking.with_columns(method=pl.lit(selector), rank=rank).sort("rank")
