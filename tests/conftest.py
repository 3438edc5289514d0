import os
from pathlib import Path

import pytest

from benchmarks.campaigns import build_cdnow_settings
from tests import campaigns, suppression_campaigns
from tests.unit.files.inputs import open_sqlite_database, reserve_closed_endpoint

# The campaigns that `make test` runs. A fixture whose name ends in `_run` runs a whole campaign.
QUICK_RUNS = {"money_run", "small_run"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep the tests of a campaign on one worker, and mark them `long` unless it is quick."""
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        names = [*item.fixturenames, *(value for value in parameters if isinstance(value, str))]
        run_names = {name for name in names if name.endswith("_run")}
        if not run_names:
            continue
        if run_names - QUICK_RUNS:
            item.add_marker(pytest.mark.long)
        # One worker takes all the quick campaigns, so that only it waits for Numba to compile.
        group = min(run_names) if item.get_closest_marker("long") else "quick_runs"
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def real_data():
    """The directory of public data sets, which are not part of the repository."""
    if not os.environ.get("BREAKEVEN_DATA"):
        pytest.skip("BREAKEVEN_DATA does not name the directory of real data")
    return Path(os.environ["BREAKEVEN_DATA"]).resolve()


def _define_run_fixture(name, run_in_directory):
    """Return a session fixture called `name`, which calls `run_in_directory` once.

    Tests must not modify its directory. They modify the copy that `campaigns.copy_run` returns.
    """

    @pytest.fixture(scope="session", name=name)
    def fixture(tmp_path_factory):
        return run_in_directory(tmp_path_factory.mktemp(name))

    return fixture


money_run = _define_run_fixture("money_run", campaigns.run_money_campaign)
ranking_run = _define_run_fixture("ranking_run", campaigns.run_ranking_campaign)
treatment_run = _define_run_fixture("treatment_run", campaigns.run_treatment_campaign)
log_run = _define_run_fixture("log_run", campaigns.run_log_campaign)
programme_run = _define_run_fixture("programme_run", campaigns.run_programme_campaign)
study_run = _define_run_fixture("study_run", campaigns.run_study_campaign)
hostile_run = _define_run_fixture("hostile_run", campaigns.run_special_character_campaign)
suppression_run = _define_run_fixture("suppression_run", suppression_campaigns.run_log_campaign)
small_run = _define_run_fixture("small_run", campaigns.run_small_campaign)


@pytest.fixture(scope="session")
def cdnow_run(tmp_path_factory, real_data):
    directory = tmp_path_factory.mktemp("cdnow_run")
    return campaigns.run_campaign(directory, **build_cdnow_settings(real_data))


@pytest.fixture
def small_run_directory(small_run, tmp_path):
    """A copy of the directory of `small_run`, which the test may modify."""
    return campaigns.copy_run(small_run, tmp_path).directory


@pytest.fixture
def sqlite_database(tmp_path):
    with open_sqlite_database(tmp_path) as database:
        yield database


@pytest.fixture
def closed_endpoint():
    with reserve_closed_endpoint() as endpoint:
        yield endpoint
