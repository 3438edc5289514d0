"""Generate and name the candidate features, before the leakage and quality checks filter them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import sqlglot

from breakeven.common.macros import load_macros, quote_identifier, quote_literal
from breakeven.features.phrases import BUILT_IN_PHRASES, is_category_share
from breakeven.features.recipe import (
    COUNTED_ROWS_TABLE,
    LOG_TABLE,
    PAST_CONTACTS_TABLE,
    PEOPLE_TABLE,
    FeatureSpec,
    Row,
)

# The columns that precede the features in the table `features`.
_KEY_COLUMNS = ("id", "role", "as_of_date")
_DERIVATION_BY_SOURCE = {LOG_TABLE: "log", PAST_CONTACTS_TABLE: "log", COUNTED_ROWS_TABLE: "rows"}


class CandidateFeature(NamedTuple):
    """A feature, with the metadata that the checks in `int_feature_profile` need."""

    feature: FeatureSpec
    kind: str
    derivation: str
    # The column that it is derived from or, for a feature of the recipe, its original name.
    column_name: str | None = None
    # Its names if only a prefix of its value is used, or only whether it is present.
    prefix_name: str = ""
    presence_name: str = ""


def parse_feature_library(select_list: str, source: str = LOG_TABLE) -> list[FeatureSpec]:
    """Return a feature of the table `source` for each aliased aggregate in `select_list`.

    The macros `list_log_features` and `list_contact_features` render such lists.
    """
    return [
        FeatureSpec(
            name=item.alias, source=source, expression=item.this.sql("duckdb", comments=False)
        )
        for item in sqlglot.parse_one(f"select {select_list}", dialect="duckdb").expressions
    ]


def build_column_feature(
    name: str, source: str, derivation: str, column: str | None, category: str | None = None
) -> FeatureSpec:
    """Return the feature `name`, which applies `derivation` to `column` of the table `source`.

    `derivation` is a key of the macro of this name. `column` is None for the derivations that
    count rows, and `category` is the value that "level" and "share" count.
    """
    expression = load_macros().build_column_feature(
        derivation, quote_identifier(column or ""), quote_literal(category), source != PEOPLE_TABLE
    )
    otherwise = 0 if derivation == "matched" else None
    return FeatureSpec(name=name, source=source, expression=str(expression), otherwise=otherwise)


def _iter_derivations(column: Row, prefix: str) -> Iterator[tuple[str, str, str | None]]:
    """Yield the name, derivation and category of each feature of `prefix` plus `column`."""
    kind, stem = column["kind"], prefix + column["column_name"]
    if column["is_one_to_one"]:
        yield (f"days_since_{stem}", "days", None) if kind == "date" else (stem, "value", None)
    elif kind == "date":
        yield f"days_since_last_{stem}", "days", None
        yield f"days_since_first_{stem}", "days_first", None
    elif kind == "number":
        for aggregate in ("sum", "mean", "least", "greatest"):
            yield f"{stem}_{aggregate}", aggregate, None
    else:
        if kind == "text":
            yield f"{stem}_distinct", "distinct", None
        for category in column["common_levels"]:
            yield f"{stem}_{category.lower()}_count", "level", category


def _derive_from_columns(
    columns: list[Row], unprefixed_sources: Collection[str]
) -> list[CandidateFeature]:
    """Return the candidates of `columns`. A join's row counts go with its first column."""
    candidates, seen_sources = [], {PEOPLE_TABLE}
    for column in columns:
        source, column_name, group = column["source"], column["column_name"], []
        if source not in seen_sources:
            seen_sources.add(source)
            for derivation in ("matched",) if column["is_one_to_one"] else ("matched", "count"):
                feature = build_column_feature(f"{source}_{derivation}", source, derivation, None)
                group.append(CandidateFeature(feature, "number", derivation))
        if column["is_usable"]:
            prefix = "" if source in unprefixed_sources else f"{source}_"
            for name, derivation, category in _iter_derivations(column, prefix):
                feature = build_column_feature(name, source, derivation, column_name, category)
                kind = column["kind"] if derivation in ("value", "days", "days_first") else "number"
                group.append(CandidateFeature(feature, kind, derivation, column_name))
        candidates += sorted(group, key=lambda candidate: candidate.feature.name)
    return candidates


def _is_built_in(feature: FeatureSpec) -> bool:
    """Return whether `feature` is one of the library's features of the two logs."""
    if (
        feature.source == COUNTED_ROWS_TABLE
    ):  # The user's aggregates of the log have this source too.
        return is_category_share(feature.expression)
    return feature.source in (LOG_TABLE, PAST_CONTACTS_TABLE)


def _assign_unique_names(candidates: list[CandidateFeature]) -> list[CandidateFeature]:
    """Return `candidates` with names that are unique in any letter case, by numbering repeats.

    The RFM baseline, the overlap model and the phrases identify a built-in feature by its name. So
    no other feature may have such a name, even in a campaign that lacks the built-in feature.
    """
    used_names = set(_KEY_COLUMNS)

    def reserve_name(stem: str) -> str:
        name, number = stem, 1
        while name.lower() in used_names:
            number += 1
            name = f"{stem}_{number}"
        used_names.add(name.lower())
        return name

    built_in_names = {
        index: reserve_name(candidate.feature.name)
        for index, candidate in enumerate(candidates)
        if _is_built_in(candidate.feature)
    }
    used_names.update(BUILT_IN_PHRASES)
    names = [
        built_in_names.get(index) or reserve_name(candidate.feature.name)
        for index, candidate in enumerate(candidates)
    ]
    return [
        candidate._replace(
            feature=candidate.feature.model_copy(update={"name": name}),
            prefix_name=reserve_name(f"{name}_prefix"),
            presence_name=reserve_name(f"{name}_is_present"),
        )
        for candidate, name in zip(candidates, names, strict=True)
    ]


def build_candidates(
    columns: list[Row],
    recipe_features: list[FeatureSpec],
    point_in_time_sources: Collection[str] = (),
) -> list[CandidateFeature]:
    """Return the candidates that `columns` give, followed by `recipe_features`, uniquely named.

    `columns` are the rows of `int_column_cardinality`, in order. `recipe_features` are the
    built-in features of the logs and the entries of the key `features`. The columns of
    `point_in_time_sources` keep their own names, as those of the people table do.
    """
    candidates = _derive_from_columns(columns, {PEOPLE_TABLE, *point_in_time_sources})
    for feature in recipe_features:
        kind = "text" if feature.is_text else "number"
        derivation = _DERIVATION_BY_SOURCE.get(feature.source, "own")
        candidates.append(CandidateFeature(feature, kind, derivation, feature.name))
    return _assign_unique_names(candidates)
