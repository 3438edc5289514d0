import polars as pl

from breakeven.learn.impute import imputation_tiers


def test_imputation_tiers_change_at_the_ratio_thresholds():
    def make_column(observed_count, distinct_count):
        return [i % distinct_count for i in range(observed_count)] + [None] * (100 - observed_count)

    frame = pl.DataFrame(
        {
            "three": make_column(54, 3),
            "under_three": make_column(53, 3),
            "one": make_column(60, 10),
            "under_one": make_column(59, 10),
            "few_missing": make_column(96, 2),
            "five_percent": make_column(95, 95),
            "empty": make_column(0, 1),
        }
    )
    tiers = imputation_tiers(frame)
    assert tiers["tier"].to_list() == ["svm", "tree", "tree", "fiml", "mean", "fiml", None]
    assert tiers["missing_value_ratio"].gather([0, 2, 4, 6]).to_list() == [3, 1, 8, None]
