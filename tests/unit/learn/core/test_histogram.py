import numpy as np
import polars as pl
import pytest

from breakeven.learn.core.encoding import encode_table
from breakeven.learn.core.histogram import build_histogram


@pytest.mark.parametrize("width", [1, 2, 3, 4, 7])
def test_histogram_sums_the_rows_of_each_bin(width):
    rng = np.random.default_rng(width)
    encoded = encode_table(pl.DataFrame(rng.integers(6, size=(200, 3))))
    stats = rng.normal(size=(200, width))
    expected = np.zeros((encoded.offsets[-1], width))
    for codes, offset in zip(encoded.codes, encoded.offsets, strict=False):
        np.add.at(expected, offset + codes, stats)
    np.testing.assert_allclose(build_histogram(encoded, stats), expected)
