from datetime import date

import numpy as np
import polars as pl
import pytest

from breakeven.ingestion.randomization import (
    compute_relative_error,
    find_imbalance,
    remove_imbalanced_campaigns,
)

ROW_COUNT = 3000


def build_arms(code="A", control_share=0.2, mean=0.0, control_shift=0.0):
    """Return one mailing, whose control arm's `monetary` is higher by `control_shift`."""
    rng = np.random.default_rng(ord(code))
    is_control = rng.random(ROW_COUNT) < control_share
    return pl.DataFrame(
        {
            "code": code,
            "contact_date": date(2026, 1, 1),
            "is_control": is_control,
            "cluster_index": np.arange(ROW_COUNT),
            "revenue": rng.normal(10, 5, ROW_COUNT),
            "recency": rng.normal(size=ROW_COUNT),
            "frequency": rng.normal(size=ROW_COUNT),
            "monetary": rng.normal(mean, size=ROW_COUNT) + control_shift * is_control,
            "other_holdouts": 0.0,
            "is_recontacted": False,
            "is_exported": True,
        }
    )


def test_campaigns_with_different_shares_are_balanced():
    assert find_imbalance(pl.concat([build_arms("A", 0.05), build_arms("B", 0.5, mean=3)])) is None


def test_imbalance_has_direction_and_size():
    imbalance = find_imbalance(build_arms(control_shift=-0.5))
    assert imbalance == ("had paid less", pytest.approx(-0.5, abs=0.1))


@pytest.mark.parametrize(("shifts", "expected_codes"), [((0, 0, 1), ["A", "B"]), ((0, 1, 1), [])])
def test_imbalanced_campaigns_are_removed(shifts, expected_codes):
    arms = pl.concat(
        build_arms(code, control_shift=shift) for code, shift in zip("ABC", shifts, strict=True)
    )
    balanced, imbalance = remove_imbalanced_campaigns(arms)
    assert sorted(balanced["code"].unique()) == expected_codes
    assert imbalance.cause == "had paid more"


def test_imbalanced_recorded_runs_remove_no_other_campaign():
    recorded = [build_arms(code, control_shift=1).with_columns(is_exported=False) for code in "BC"]
    balanced, _ = remove_imbalanced_campaigns(pl.concat([build_arms("A"), *recorded]))
    assert balanced["code"].unique().to_list() == ["A"]


def test_relative_error_matches_formula_and_ignores_copies_within_cluster():
    arms = build_arms()
    expected = 5 / 10 * (1 / (0.2 * ROW_COUNT) + 1 / (0.8 * ROW_COUNT)) ** 0.5
    assert compute_relative_error(arms) == pytest.approx(expected, rel=0.1)
    assert compute_relative_error(pl.concat([arms, arms])) == compute_relative_error(arms)
