import numpy as np
import polars as pl
from scipy.special import expit

from breakeven import BoostedStumps
from breakeven.fitted import Lookup, Steps
from tests.unit.learn.ranking_tables import make_classification_table


def test_each_class_score_has_one_term_per_column():
    frame, y = make_classification_table(1000, 3)
    for score in BoostedStumps().fit(frame, y).scores_:
        names = [term.inputs[0].name for term in score.inputs]
        assert len(names) == len(set(names)) >= 3
        assert all(isinstance(term, Steps | Lookup) for term in score.inputs)


def sum_points(scorecard, row):
    """Return the total points of `row`, by looking up its values in the `scorecard` frame."""
    total = scorecard.filter(kind="base")["points"].item()
    for (name,), entries in scorecard.drop_nulls("column_name").group_by("column_name"):
        value = row[name]
        if value is None:
            entry = entries.filter(kind="missing")
        elif isinstance(value, str):
            entry = entries.filter(level=value)
            entry = entry if entry.height else entries.filter(kind="other")
        else:
            above = (pl.col("above") < value).fill_null(True)
            entry = entries.filter(above, (pl.col("up_to") >= value).fill_null(True), kind="range")
        total += entry["points"].item()
    return total


def test_scorecard_points_sum_to_predicted_log_odds():
    frame, y = make_classification_table(1000)
    stumps = BoostedStumps().fit(frame, np.array(["no", "yes"])[y])
    scorecard = stumps.scorecard()
    X_new = make_classification_table(25, seed=1)[0].with_columns(
        pl.col("region").replace("a", "unseen")
    )
    log_odds = [sum_points(scorecard, row) for row in X_new.iter_rows(named=True)]
    np.testing.assert_allclose(expit(log_odds), stumps.predict_proba(X_new)[:, 1])
    assert set(scorecard["class"]) == {"yes"}
    assert set(scorecard.group_by("column_name").agg(pl.sum("rows"))["rows"]) == {1000}
