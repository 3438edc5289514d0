import polars as pl
import pytest

from breakeven.common.sampling import subsample_rows


@pytest.mark.parametrize(
    ("max_rows", "expected"), [(9, [0, 1, 2, 3, 4]), (4, [0, 2, 4]), (2, [0, 3]), (1, [0])]
)
def test_sample_is_evenly_spaced_and_within_max_rows(max_rows, expected):
    assert subsample_rows(pl.DataFrame({"row": range(5)}), max_rows)["row"].to_list() == expected
