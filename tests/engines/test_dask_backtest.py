"""The backtest on a local Dask cluster."""

import pytest

from tests import campaigns


@pytest.mark.engines
@pytest.mark.release
def test_dask_cluster_runs_fits_and_writes_identical_list(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    local_directory, cluster_directory = tmp_path / "local", tmp_path / "cluster"
    local_directory.mkdir()
    cluster_directory.mkdir()
    campaigns.run_study_campaign(local_directory)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster:
        monkeypatch.setenv("BREAKEVEN_DASK", cluster.scheduler_address)
        campaigns.run_study_campaign(cluster_directory)
        assert any("_fit_split" in name for name in cluster.scheduler.task_prefixes)
    assert (local_directory / "out/contact_list.csv").read_bytes() == (
        cluster_directory / "out/contact_list.csv"
    ).read_bytes()
