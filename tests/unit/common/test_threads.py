import os
import runpy

import pytest

from breakeven.common import threads
from breakeven.errors import InputError


def execute_module(monkeypatch, thread_count):
    """Execute a copy of the module with `BREAKEVEN_THREADS` as the only environment variable."""
    monkeypatch.setattr(os, "environ", {"BREAKEVEN_THREADS": thread_count})
    runpy.run_path(threads.__file__)


def test_thread_count_is_passed_to_polars(monkeypatch):
    execute_module(monkeypatch, " 3 ")
    assert os.environ["POLARS_MAX_THREADS"] == "3"


@pytest.mark.parametrize("thread_count", ["0", "-1", "all"])
def test_invalid_thread_count_is_input_error(monkeypatch, thread_count):
    with pytest.raises(InputError, match=f"BREAKEVEN_THREADS is '{thread_count}'"):
        execute_module(monkeypatch, thread_count)
