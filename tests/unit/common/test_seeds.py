from numpy.random import RandomState

from breakeven.common.seeds import to_integer_seed


def test_integer_seed_is_unchanged():
    assert to_integer_seed(7) == 7


def test_random_state_gives_reproducible_sequence_of_seeds():
    random_state = RandomState(0)
    first_seed, second_seed = to_integer_seed(random_state), to_integer_seed(random_state)
    assert isinstance(first_seed, int)
    assert to_integer_seed(RandomState(0)) == first_seed != second_seed
