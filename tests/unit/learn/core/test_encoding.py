import numpy as np
import polars as pl
import pytest

from breakeven.learn.core.encoding import encode_table


def test_codes_ascend_with_the_value_and_missing_values_are_zero():
    frame = pl.DataFrame(
        {
            "number": [2.5, None, -0.0, float("nan"), 0.0, float("inf"), -1.0],
            "text": ["b", "a", None, "b", "", "c", "a"],
            "flag": [True, False, None, True, True, False, False],
            "empty": pl.Series([None] * 7, dtype=pl.String),
        }
    )
    encoded = encode_table(frame)
    assert encoded.codes.tolist() == [
        [3, 0, 2, 0, 2, 0, 1],
        [3, 2, 0, 3, 1, 4, 2],
        [2, 1, 0, 2, 2, 1, 1],
        [0] * 7,
    ]
    assert encoded.categories == ((), ("", "a", "b", "c"), (), ())
    assert encoded.values[encoded.get_bin_slice(0)][1:].tolist() == [-1, 0, 2.5]


def test_encoding_includes_a_category_absent_from_the_leading_rows():
    encoded = encode_table(pl.DataFrame({"x": ["b"] * 20_000 + [None, "a"]}))
    assert encoded.categories == (("a", "b"),)
    assert encoded.codes[0, -3:].tolist() == [2, 0, 1]


@pytest.mark.parametrize("distinct_count", [3, 5_000, 10**9])
def test_encoding_of_numbers_is_lossless(distinct_count):
    numbers = np.random.default_rng(0).integers(distinct_count, size=40_000) / 7
    numbers[::11] = np.nan
    encoded = encode_table(pl.DataFrame({"x": numbers}))
    np.testing.assert_array_equal(encoded.values[encoded.codes[0]], numbers)
    assert (np.diff(encoded.values[1:]) > 0).all()


def test_merged_bins_keep_their_resolution_despite_one_frequent_value():
    numbers = np.append(np.zeros(9_000), np.random.default_rng(0).normal(size=1_000))
    encoded = encode_table(pl.DataFrame({"x": numbers}), max_bins=20)
    assert encoded.codes.dtype == np.uint8
    assert encoded.codes.max() == 20
    np.testing.assert_array_equal(
        encoded.codes[0], np.searchsorted(encoded.values[1:], numbers) + 1
    )
