import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.engines.engines import start_duckdb, start_postgres, start_spark


def _make_engine_marks(engine_name):
    """Return marks that run every test of `engine_name` on one worker, so that it starts once."""
    return [pytest.mark.engines, pytest.mark.xdist_group(engine_name)]


@contextmanager
def _start_in_temporary_directory(start_engine):
    # The postgres user has no access to pytest's own temporary directory.
    with (
        tempfile.TemporaryDirectory() as directory,
        start_engine(Path(directory)) as running_engine,
    ):
        yield running_engine


@pytest.fixture(
    scope="session",
    params=[
        pytest.param(start_duckdb, id="duckdb"),
        pytest.param(start_postgres, id="postgres", marks=_make_engine_marks("postgres")),
        pytest.param(
            start_spark, id="spark", marks=[*_make_engine_marks("spark"), pytest.mark.release]
        ),
    ],
)
def engine(request):
    with _start_in_temporary_directory(request.param) as running_engine:
        yield running_engine


@pytest.fixture(scope="module")
def postgres():
    with _start_in_temporary_directory(start_postgres) as running_engine:
        yield running_engine
