"""Reason codes and tree rules agree with the feature values that they describe."""

import re

import pytest


def test_reasons_quote_each_persons_feature_values(money_run):
    for row in money_run.query_table(
        "from scores inner join features using (id) limit 200"
    ).to_dicts():
        for reason in row["reasons"].split("; "):
            statement = (
                reason.rsplit(" (", 1)[0].replace("aged", "age is").replace("not known", "blank")
            )
            name, value = statement.split(" is ")
            if presence_flag := row.get(f"{name} is present".replace(" ", "_")):
                assert value == {"yes": "filled in", "no": "blank"}[presence_flag]
                continue
            feature_value = row[name.replace(" ", "_")]
            if isinstance(feature_value, float):
                assert float(re.sub("[$,]", "", value)) == pytest.approx(feature_value, rel=0.05)
                assert ("$" in value) == (name in ("last gift", "mean gift"))
            else:
                assert value == (feature_value or "blank")


def test_tree_rule_sql_selects_reported_row_count(money_run):
    rules = money_run.query_table("from tree_rules")
    assert rules.height <= 30
    for sql, row_count in rules["rule_sql", "people"].rows():
        query = f"select count(*) as row_count from features where role = 'history' and {sql}"
        assert money_run.query_row(query)["row_count"] == row_count
