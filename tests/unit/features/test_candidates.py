import pytest

from breakeven.features.candidates import (
    build_candidates,
    build_column_feature,
    parse_feature_library,
)
from breakeven.features.recipe import (
    COUNTED_ROWS_TABLE,
    LOG_TABLE,
    PAST_CONTACTS_TABLE,
    PEOPLE_TABLE,
    FeatureSpec,
)

RECENCY = FeatureSpec(name="log_recency_days", source=LOG_TABLE, expression="min(gift_age)")


def build_column(name, source=PEOPLE_TABLE, kind="number", **overrides):
    """Return a row of `int_column_cardinality`."""
    defaults = {"is_one_to_one": source == PEOPLE_TABLE, "is_usable": True, "common_levels": []}
    return defaults | {"source": source, "column_name": name, "kind": kind} | overrides


def list_names(columns, recipe_features=()):
    candidates = build_candidates(columns, list(recipe_features))
    return [candidate.feature.name for candidate in candidates]


def test_library_is_parsed_into_one_feature_per_alias():
    features = parse_feature_library("min(age) as newest, /* comment */ count(gift) as gifts")
    assert [(feature.name, feature.source, feature.expression) for feature in features] == [
        ("newest", "transactions", "MIN(age)"),
        ("gifts", "transactions", "COUNT(gift)"),
    ]


def test_usable_column_of_people_table_gives_one_feature():
    columns = [
        build_column("age"),
        build_column("joined", kind="date"),
        build_column("email", is_usable=False),
    ]
    assert list_names(columns) == ["age", "days_since_joined"]


def test_one_to_many_join_gives_aggregates_and_row_counts():
    columns = [
        build_column("day", "call", "date"),
        build_column("minutes", "call"),
        build_column("topic", "call", "text", common_levels=["ORDER"]),
    ]
    assert list_names(columns) == [
        *("call_count", "call_matched", "days_since_first_call_day", "days_since_last_call_day"),
        *("call_minutes_greatest", "call_minutes_least", "call_minutes_mean", "call_minutes_sum"),
        *("call_topic_distinct", "call_topic_order_count"),
    ]


def test_repeated_names_and_key_column_names_are_numbered_in_any_case():
    columns = [build_column("Role"), build_column("age")]
    custom_feature = FeatureSpec(name="AGE", source=PEOPLE_TABLE, expression="1")
    assert list_names(columns, [custom_feature]) == ["Role_2", "age", "AGE_2"]


def test_prefix_and_presence_names_do_not_collide_with_columns():
    candidate, _ = build_candidates([build_column("zip"), build_column("zip_prefix")], [])
    assert (candidate.prefix_name, candidate.presence_name) == ("zip_prefix_2", "zip_is_present")


@pytest.mark.parametrize("name", ["log_recency_days", "LOG_Recency_Days"])
def test_column_named_like_built_in_feature_is_numbered(name):
    column, built_in = build_candidates([build_column(name)], [RECENCY])
    assert (column.feature.name, column.column_name) == (f"{name}_2", name)
    assert built_in.feature == RECENCY


@pytest.mark.parametrize("name", ["log_frequency", "Contacts_Recency_Days"])
def test_built_in_name_is_reserved_without_log(name):
    custom_feature = FeatureSpec(name=name, source=PEOPLE_TABLE, expression="1")
    assert list_names([build_column(name)], [custom_feature]) == [f"{name}_2", f"{name}_3"]


def test_aggregate_named_like_absent_built_in_feature_is_numbered():
    custom_feature = FeatureSpec(
        name="contacts_answer_rate", source=COUNTED_ROWS_TABLE, expression="count(*)"
    )
    assert list_names([], [RECENCY, custom_feature]) == [RECENCY.name, "contacts_answer_rate_2"]


def test_joined_column_named_like_built_in_feature_is_numbered():
    columns = [build_column("trend", "log", is_one_to_one=True)]
    assert list_names(columns) == ["log_matched", "log_trend_2"]


@pytest.mark.parametrize(
    "built_in",
    [
        build_column_feature("log_fund_dogs_share", COUNTED_ROWS_TABLE, "share", "Fund", "DOG'S"),
        FeatureSpec(
            name="contacts_without_phrase", source=PAST_CONTACTS_TABLE, expression="count(*)"
        ),
    ],
)
def test_generated_feature_keeps_its_name(built_in):
    name = built_in.name
    assert list_names([build_column(name)], [built_in]) == [f"{name}_2", name]
