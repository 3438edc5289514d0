"""Random seeds, given as an integer or as a `RandomState`."""

from numpy.random import RandomState

Seed = int | RandomState


def to_integer_seed(seed: Seed) -> int:
    """Return `seed` if it is an integer, or else an integer drawn from it."""
    if isinstance(seed, RandomState):
        return int(seed.randint(2**31 - 1))
    return seed
