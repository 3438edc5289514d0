import os
import subprocess
import sys

import pytest

from breakeven.learn.core.encoding import encode_table


@pytest.mark.long
def test_compile_notice_is_logged_once_and_not_with_warm_cache(tmp_path):
    script = (
        f"import polars as pl; from {encode_table.__module__} import {encode_table.__name__};"
        f"{encode_table.__name__}(pl.DataFrame([[1, 2]]))"
    )

    def count_notices():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", script]
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, check=True
        )
        return result.stderr.count("Compiling kernels")

    assert [count_notices(), count_notices()] == [1, 0]
