"""A user's column or feature that has the name of a built-in feature is numbered."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from tests import campaigns

AUDIENCE_DATE = date(2024, 6, 1)


@pytest.mark.long
def test_built_in_feature_keeps_its_name_and_user_column_still_works(tmp_path):
    log = (
        campaigns.build_log_tables()["log"]
        .drop_nulls("customer")
        .select("customer", "day", "price")
    )
    rng, person_count = np.random.default_rng(0), 700
    user_values = rng.integers(0, 10, person_count)
    audience = pl.DataFrame(
        {
            "customer": [f"{index:05}" for index in range(person_count)],
            "log_recency_days": user_values,
        }
    )
    has_responded = rng.random(person_count) < 0.05 + 0.06 * user_values
    history = audience.with_columns(gift=has_responded * rng.choice([10, 20, 30], person_count))
    result = campaigns.run_campaign(
        tmp_path,
        {"history": history, "audience": audience, "log": log},
        **campaigns.MONEY_KEYS | {"id": "customer"},
        transactions={"file": "log.csv", "id": "customer", "date": "day", "amount": "price"},
        as_of={"history": "2024-03-01", "audience": AUDIENCE_DATE.isoformat()},
        features={"contacts_answer_rate": "max(price)"},
        keep=["log_recency_days", "contacts_answer_rate"],
        suppress=[{"where": "log_recency_days = 9"}],
        models=["auto"],
        evaluation={"folds": 2},
    )

    features = result.query_table("from features where role = 'audience' order by id")
    assert features["log_recency_days_2"].to_list() == user_values.tolist()
    last_dates = log.filter(pl.col("day") < AUDIENCE_DATE).group_by("customer").agg(pl.max("day"))
    expected_recency = {id_: (AUDIENCE_DATE - day).days for id_, day in last_dates.rows()}
    assert dict(features.select("id", "log_recency_days").drop_nulls().rows()) == expected_recency

    profile = result.query_table(
        "select feature_name, column_name, reason from column_profile "
        "where ends_with(feature_name, '_2') order by feature_name"
    )
    assert profile.rows() == [
        ("contacts_answer_rate_2", "contacts_answer_rate_2", "named under keep"),
        ("log_recency_days_2", "log_recency_days", "named under keep"),
    ]
    assert "log recency days" in result.query_table("select title from score_drivers")["title"]

    listed = audience.join(
        result.query_table("select id as customer from contact_list"), on="customer", how="semi"
    )
    assert listed["log_recency_days"].max() == 8

    arguments = ["audience.csv", "--with", "transactions=log.csv", "--as-of", AUDIENCE_DATE]
    rescoring = campaigns.run_command(
        tmp_path, "score", "out/model.json", *arguments, "--out", "rescored.parquet"
    )
    assert rescoring.status == 0, rescoring.stderr
    scores = result.query_rescored()["id", "p_response"].join(
        pl.read_parquet(tmp_path / "rescored.parquet"), on="id", suffix="_rescored"
    )
    assert scores.height > 0
    assert scores["p_response_rescored"].to_list() == pytest.approx(scores["p_response"].to_list())
