"""Which columns become features, which values they hold, and which are flagged for drift."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.campaigns import MONEY_KEYS, build_money_tables, run_campaign, simulate_donors


def test_screening_excludes_and_reports_leaking_and_personal_columns(money_run):
    reasons = dict(
        money_run.query_table(
            "select column_name, reason from column_profile where not is_used"
        ).rows()
    )
    leaks = {name for name, reason in reasons.items() if "gives away" in reason}
    assert leaks == {"thanked", "gift_again", "responded"}
    assert all(name in money_run.stdout for name in leaks)
    assert set(reasons) - leaks == {
        "donor_id",
        "gift",
        "name",
        "email",
        "phone",
        "joined",
        "events_attended",
    }
    assert "under exclude" in reasons["joined"]
    features = money_run.query_table("from features")
    assert features.columns[:2] == ["id", "role"]
    assert not set(reasons) & set(features.columns)
    assert set(features["events_attended_is_present"]) == {"yes", "no"}


def test_features_match_audience_file_regardless_of_column_order(money_run):
    audience = build_money_tables()["audience"].rename({"AGE": "age", "donor_id": "id"})
    columns = ["id", "age", "channel", "mean_gift", "source_code"]
    actual = money_run.query_table("from features where role = 'audience' order by id")
    assert_frame_equal(actual[columns], audience[columns], check_dtypes=False)


def test_binary_feature_support_equals_row_count_of_its_rule(money_run):
    binary_features = money_run.query_table("from binary_features order by all")
    assert set(binary_features["kind"]) == {"missing", "level", "threshold"}
    count_expressions = ", ".join(f"count_if({sql})::int" for sql in binary_features["rule_sql"])
    actual = money_run.query_table(
        f"select {count_expressions} from features where role = 'history'"
    ).row(0)
    assert list(actual) == binary_features["support"].to_list()


@pytest.mark.long
@pytest.mark.parametrize(("first_id", "expected"), [(0, []), (5000, ["days_since_joined"])])
def test_elapsed_time_is_drift_only_for_different_ids(tmp_path, first_id, expected):
    history = simulate_donors(1500, 1)[0].with_columns(
        donor_id=pl.int_range(pl.len()),
        joined=pl.date(2020, 1, 1) + pl.duration(days=pl.int_range(pl.len()) % 365),
    )
    audience = history.drop("gift").with_columns(pl.col("donor_id") + first_id)
    result = run_campaign(
        tmp_path,
        {"history": history, "audience": audience},
        **MONEY_KEYS,
        as_of={"history": "2022-01-01", "audience": "2023-01-01"},
        models=["ctree"],
        evaluation={"folds": 2},
    )
    assert (
        result.query_table("from column_drift where has_drifted")["feature_name"].to_list()
        == expected
    )
