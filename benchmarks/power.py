"""Check the detectable differences of the mart `experiments` against simulated campaigns.

Usage: python -m benchmarks.power
"""

import numpy as np
import polars as pl

from breakeven.forecasting.experiments import (
    OutcomeNoise,
    build_baseline_test,
    build_control_test,
    evaluate_test,
)
from breakeven.runs.policy_comparison import compare_groups

COST, MARGIN = 0.8, 0.9
# The standard deviation of a gift's logarithm, about the person's expected amount.
AMOUNT_LOG_SD = 0.6
# Everybody also makes a gift of this amount with this probability, contacted or not.
OTHER_AMOUNT, OTHER_RATE = 20, 0.05
NOISE = OutcomeNoise(np.exp(AMOUNT_LOG_SD**2), OTHER_AMOUNT**2 * OTHER_RATE * (1 - OTHER_RATE))


def simulate_people(person_count: int, share: float, rng: np.random.Generator) -> pl.DataFrame:
    """Return people in households of two, of which `share` have `is_reference`."""
    return pl.DataFrame(
        {
            "p_response": rng.beta(2, 12, person_count),
            "expected_amount": np.repeat(rng.lognormal(3, 0.5, person_count // 2), 2),
            "cluster": np.arange(person_count) // 2,
            "is_reference": np.arange(person_count) < share * person_count,
            "cost": COST,
        }
    ).with_columns(expected_value=pl.col("p_response") * pl.col("expected_amount"))


def simulate_revenue(
    people: pl.DataFrame, rate_ratio: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the revenue of `people`, who respond at `rate_ratio` times their `p_response`."""
    count = people.height
    has_responded = rng.random(count) < people["p_response"].to_numpy() * rate_ratio
    factors = rng.lognormal(-(AMOUNT_LOG_SD**2) / 2, AMOUNT_LOG_SD, count)
    other_revenue = OTHER_AMOUNT * (rng.random(count) < OTHER_RATE)
    return np.asarray(
        has_responded * people["expected_amount"].to_numpy() * factors + other_revenue
    )


def measure_control_power(person_count: int, share: float, repeats: int, seed: int = 0) -> float:
    """Return the share of `repeats` control groups that detect the detectable difference."""
    rng = np.random.default_rng(seed)
    people = simulate_people(person_count, share, rng).with_columns(
        is_control="is_reference", is_selected=~pl.col("is_reference"), cluster=pl.row_index()
    )
    difference = evaluate_test(build_control_test(people, MARGIN, NOISE, 0))[
        "detectable_difference"
    ]
    caused_share = (difference + COST) / (MARGIN * people["expected_value"].to_numpy().mean())
    detection_count = 0
    for _ in range(repeats):
        is_control = rng.permutation(people["is_control"].to_numpy())
        margins = MARGIN * simulate_revenue(people, 1 - caused_share * is_control, rng)
        groups = margins[~is_control], margins[is_control]
        error = np.sqrt(sum(group.var(ddof=1) / len(group) for group in groups))
        detection_count += groups[0].mean() - groups[1].mean() - COST > 1.645 * error
    return detection_count / repeats


def measure_baseline_power(
    person_count: int, share: float, repeats: int, seed: int = 0
) -> tuple[float, float]:
    """Return the shares of `repeats` policy tests that call a winner.

    The first is at the detectable difference, and the second at no difference. Both policies
    contact everybody, and the difference is added to the net income of the model's group.
    """
    rng = np.random.default_rng(seed)
    policy = pl.when("is_reference").then(pl.lit("baseline")).otherwise(pl.lit("model"))
    people = simulate_people(person_count, share, rng).with_columns(policy=policy, is_selected=True)
    test = build_baseline_test(people, MARGIN, NOISE, 0, None)
    difference = evaluate_test(test)["detectable_difference"]
    detection_count, false_positive_count = 0, 0
    for _ in range(repeats):
        is_reference = np.repeat(rng.permutation(people["is_reference"].to_numpy()[::2]), 2)
        outcomes = people.select(
            "cluster",
            is_reference=is_reference,
            net=MARGIN * simulate_revenue(people, np.ones(1), rng) - COST,
        )
        row = compare_groups(outcomes.with_columns(policy=policy), pl.col("net"))
        detection_count += row["difference_low"] + difference > 0
        false_positive_count += row["verdict"] != "too close to call"
    return detection_count / repeats, false_positive_count / repeats


if __name__ == "__main__":
    print("people share  control power  policy power  false positives")
    for person_count, share in ((2000, 0.1), (10000, 0.1), (10000, 0.5), (30000, 0.05)):
        rates = np.mean(
            [
                (
                    measure_control_power(person_count, share, 250, seed),
                    *measure_baseline_power(person_count, share, 250, seed),
                )
                for seed in range(4)
            ],
            axis=0,
        )
        print(f"{person_count:6} {share:5}", *(f"{rate:14.1%}" for rate in rates))
