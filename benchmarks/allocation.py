"""Compare the allocator with HiGHS on random problems: `python -m benchmarks.allocation`."""

import argparse
import resource
import time

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from benchmarks.harness import measure_seconds, print_table
from breakeven.profit.allocation import OptionArrays, allocate_options

OFFER_COSTS = np.array([0.85, 4.0, 0.1])


def generate_random_options(
    person_count: int, campaign_count: int, offer_count: int, seed: int = 0
) -> OptionArrays:
    """Return one option for each person, campaign and offer.

    About one person in five shares a household.
    """
    rng, options_per_person = np.random.default_rng(seed), campaign_count * offer_count
    value = rng.random((person_count, campaign_count, offer_count))
    value += 0.5
    value *= rng.lognormal(0, 1, (person_count, 1, 1))
    value *= rng.lognormal(0, 0.3, (campaign_count, 1)) * np.sqrt(OFFER_COSTS[:offer_count])
    value -= OFFER_COSTS[:offer_count]
    return OptionArrays(
        household=np.repeat(
            (rng.random(person_count) > 0.1).cumsum(dtype=np.int32), options_per_person
        ),
        person=np.repeat(np.arange(person_count, dtype=np.int32), options_per_person),
        campaign=np.tile(
            np.repeat(np.arange(campaign_count, dtype=np.int8), offer_count), person_count
        ),
        value=value.ravel(),
        cost=np.tile(OFFER_COSTS[:offer_count], person_count * campaign_count),
        is_holdout=np.zeros(value.size, np.bool_),
    )


def solve_linear_relaxation(
    options: OptionArrays, budget: float | None, max_contacts: int | None, max_per_person: int
) -> float:
    """Return the optimum of the linear relaxation, or NaN if HiGHS exceeds a ten-minute timeout.

    Only `options` with a positive value are included. `budget` limits the total cost,
    `max_contacts` the total contact count, and `max_per_person` each person's contact count.
    """
    household, person, campaign, value, cost, _ = (column[options.value > 0] for column in options)
    ones, constraints, upper_bounds = np.ones(len(value)), [], []
    household_campaign = household.astype(np.int64) * (campaign.max() + 1) + campaign
    for group, group_limit in ((household_campaign, 1), (person, max_per_person)):
        group_index = np.unique(group, return_inverse=True)[1]
        constraints.append(sparse.csr_array((ones, (group_index, np.arange(len(value))))))
        upper_bounds += [group_limit] * constraints[-1].shape[0]
    for coefficients, limit in ((cost, budget), (ones, max_contacts)):
        if limit is not None:
            constraints.append(sparse.csr_array(coefficients[None]))
            upper_bounds.append(limit)
    result = linprog(-value, sparse.vstack(constraints), upper_bounds, options={"time_limit": 600})
    return -result.fun if result.success else np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[10_000, 30_000])
    person_counts = parser.parse_args().people
    allocate_options(generate_random_options(100, 8, 3), 50, None, 4)
    rows: list[dict[str, object]] = []
    # The largest problem comes first, so that the peak memory is the allocator's alone.
    for person_count in (1_000_000, *person_counts):
        options, limits = generate_random_options(person_count, 8, 3), (1.0 * person_count, None, 4)
        allocator_seconds = measure_seconds(lambda: allocate_options(options, *limits))  # noqa: B023
        row: dict[str, object] = {
            "people": f"{person_count:,}",
            "ours (s)": f"{allocator_seconds:.2f}",
        }
        if rows:
            start, optimum = time.perf_counter(), solve_linear_relaxation(options, *limits)
            highs_seconds = time.perf_counter() - start
            optimality_gap = (
                1 - options.value[allocate_options(options, *limits).is_chosen].sum() / optimum
            )
            row |= {
                "HiGHS (s)": round(highs_seconds),
                "ratio": round(highs_seconds / allocator_seconds),
            }
            row["short of the optimum"] = f"{optimality_gap:.5%}"
        else:
            row["GB"] = f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f}"
        rows.append(row)
        print_table("Eight appeals and three offers", rows)


if __name__ == "__main__":
    main()
