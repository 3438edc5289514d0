import numpy as np
import pytest

from breakeven.datasets import simulate, simulate_programme
from breakeven.datasets.recruitment import simulate_recruitment


@pytest.mark.parametrize(
    "draw_sample",
    [
        lambda seed: simulate(200, seed=seed).features,
        lambda seed: simulate_programme(200, 1, seed=seed).gifts,
        lambda seed: simulate_programme(200, 1).answers(seed),
        lambda seed: simulate_recruitment(200, seed=seed).history,
    ],
)
def test_simulator_is_reproducible_from_a_random_state_and_advances_it(draw_sample):
    state = np.random.RandomState(1)
    first = draw_sample(state)
    assert first.equals(draw_sample(np.random.RandomState(1)))
    assert not first.equals(draw_sample(state))
