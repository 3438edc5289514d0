import os
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest

from breakeven.training.fit_cache import MAX_UNUSED_FITS, FitCache, compute_cache_key
from tests.unit.training.builders import connect_warehouse

TABLE = pl.DataFrame({"x": [1, 2]})


@pytest.fixture
def cache(tmp_path):
    with connect_warehouse(tmp_path) as session:
        return FitCache(session)


def test_key_is_equal_for_equal_inputs():
    first = compute_cache_key(TABLE, np.arange(3), {"a": 1, "b": 2})
    assert first == compute_cache_key(TABLE.clone(), np.arange(3), {"b": 2, "a": 1})


def test_key_changes_with_values_order_names_and_types():
    inputs = [
        *(TABLE, TABLE + 1, TABLE.reverse(), TABLE.rename({"x": "y"}), TABLE.cast(pl.Int32)),
        *(np.array([1, 2]), np.array([1, 3]), {"a": 1}, {"a": 2}, None),
    ]
    assert len(set(map(compute_cache_key, inputs))) == len(inputs)


def test_saved_fit_is_read_back(cache):
    assert "key" not in cache
    cache.save_fit("key", '{"name": "é"}', {"scores": TABLE})
    assert "key" in cache
    assert cache.read_model_json("key").decode() == '{"name": "é"}'
    assert cache.read_table("key", "scores").equals(TABLE)


def test_failed_save_leaves_no_fit(cache):
    unwritable = Mock(write_parquet=Mock(side_effect=OSError("disk full")))
    with pytest.raises(OSError, match="disk full"):
        cache.save_fit("key", "{}", {"scores": unwritable})
    assert "key" not in cache


def test_memoized_table_is_built_once_and_only_its_latest_version_is_kept(cache):
    cache.save_fit("key", "{}", {})
    build_table, call_counts = Mock(return_value=TABLE), []
    for version in ("1", "1", "2", "2", "1"):
        assert cache.memoize_table("key", "scores", version, build_table).equals(TABLE)
        call_counts.append(build_table.call_count)
    assert call_counts == [1, 1, 2, 2, 3]


def test_pruning_keeps_the_fits_in_use_and_the_newest_unused(cache, tmp_path):
    keys = [f"key{index}" for index in range(MAX_UNUSED_FITS + 3)]
    for modified_time, key in enumerate(keys):
        cache.save_fit(key, "{}", {})
        os.utime(next(tmp_path.rglob(key)), (modified_time, modified_time))
    cache.prune_unused(keys[:1])
    assert [key for key in keys if key not in cache] == keys[1:3]
