"""A campaign with two binary responses and no amounts."""

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from breakeven.learn.impute.imputer import imputation_tiers


def test_ranking_reports_auc_per_response_and_no_profit(ranking_run):
    comparison = ranking_run.query_table("from model_comparison where model = 'stumps'")
    for response, auc in comparison["response", "auc"].rows():
        scores = ranking_run.query_table(
            f"from backtest_scores where model = 'stumps' and response = '{response}'"
        )
        assert auc == pytest.approx(roc_auc_score(scores["has_responded"], scores["p_response"]))
        assert auc > 0.6
    assert comparison["mean_auc"].to_list() == pytest.approx([comparison["auc"].mean()] * 2)
    for table, column in [
        ("model_comparison", "profit"),
        ("forecast", "profit"),
        ("scores", "expected_profit"),
    ]:
        assert ranking_run.query_table(f"from {table}")[column].is_null().all()
    contact_list = pl.read_csv(ranking_run.output_directory / "contact_list.csv")
    assert "expected_profit" not in contact_list.columns
    for response_list in contact_list.partition_by("response"):
        assert response_list["rank"].to_list() == list(range(1, 251))
        assert response_list["p_response"].is_sorted(descending=True)
    assert ranking_run.query_row("from column_selection order by rank")["column_name"] in (
        "gift_count",
        "mean_gift",
        "last_gift",
    )


def test_column_profile_reports_imputation_tier(ranking_run):
    features = ranking_run.query_table(
        "select * exclude (id, role) from features where role = 'history'"
    )
    age_profile = ranking_run.query_row("from column_profile where column_name = 'age'")
    non_null_ages = features["age"].drop_nulls()
    assert age_profile["missing_value_ratio"] == pytest.approx(
        len(non_null_ages) / non_null_ages.n_unique() / (features.width - 1)
    )
    assert (
        age_profile["imputation_tier"]
        == imputation_tiers(features).filter(column_name="age")["tier"].item()
    )
