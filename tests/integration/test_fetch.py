"""The `fetch` command, and the campaigns that it writes."""

import hashlib
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import polars as pl
import pytest

from benchmarks.shapes import simulate_kdd09_table
from breakeven.config import load_campaign
from breakeven.config.loading import check_models
from breakeven.datasets.kdd_cups import KDD09_RESPONSES, KDD_CUPS
from tests import campaigns


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Start a loopback HTTP server, and yield a function that serves fake files for a cup."""
    served_directory = tmp_path / "served"
    served_directory.mkdir()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served_directory)
    )
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def serve_files(cup_name, contents_by_name):
        for name, text in contents_by_name.items():
            if name.endswith(".zip"):
                with zipfile.ZipFile(served_directory / name, "w") as archive:
                    archive.writestr(name.replace(".zip", ".txt"), text)
            else:
                (served_directory / name).write_bytes(text.encode())
        checksums = {
            name: hashlib.sha256((served_directory / name).read_bytes()).hexdigest()
            for name in contents_by_name
        }
        assert checksums.keys() == KDD_CUPS[cup_name].checksums.keys()
        base_url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setitem(
            KDD_CUPS, cup_name, replace(KDD_CUPS[cup_name], checksums=checksums, base_url=base_url)
        )
        return served_directory

    yield serve_files
    server.shutdown()
    server.server_close()


def build_kdd09_files(row_count):
    table = simulate_kdd09_table(row_count)
    labels = {
        f"orange_small_train_{name}.labels": "".join(f"{label}\r\n" for label in table[name])
        for name in KDD09_RESPONSES
    }
    return {
        "orange_small_train.data.zip": table.drop(KDD09_RESPONSES).write_csv(separator="\t")
    } | labels


def test_fetch_kdd09_joins_labels_by_position(mirror, tmp_path):
    mirror("kdd09", build_kdd09_files(300))
    assert campaigns.run_command(tmp_path, "fetch", "kdd09").status == 0
    campaign = load_campaign(tmp_path / "kdd09" / "campaign.yml")
    check_models(campaign)
    table = pl.read_parquet(tmp_path / "kdd09" / campaign.history)
    assert (table.shape, campaign.max_missing) == ((300, 233), 1)
    assert table["churn"].cast(pl.Int64).to_list() == simulate_kdd09_table(300)["churn"].to_list()


def test_fetch_rejects_mismatched_or_missing_file_and_keeps_nothing(mirror, tmp_path):
    data_path = mirror("kdd09", build_kdd09_files(50)) / "orange_small_train.data.zip"
    data_path.write_bytes(b"something else")
    result = campaigns.run_command(tmp_path, "fetch", "kdd09")
    assert (result.status, "SHA-256" in result.stderr) == (2, True)
    data_path.unlink()
    result = campaigns.run_command(tmp_path, "fetch", "kdd09")
    assert (result.status, "404" in result.stderr) == (2, True)
    assert not list((tmp_path / "kdd09").iterdir())


@pytest.mark.long
def test_fetched_kdd09_campaign_runs_on_simulated_table(mirror, tmp_path):
    mirror("kdd09", build_kdd09_files(3000))
    campaigns.run_command(tmp_path, "fetch", "kdd09")
    result = campaigns.run_command(tmp_path / "kdd09", "run")
    assert result.status == 0, result.stderr
    comparison = result.query_table("from model_comparison where not is_baseline")
    assert comparison.height == 5 * 3
    assert comparison.filter("is_chosen")["mean_auc"][0] > 0.6


@pytest.mark.long
def test_fetched_kdd98_campaigns_run_on_original_file_format(mirror, tmp_path, real_data):
    sample = pl.read_csv(
        real_data / "kdd98_format/first_98_rows.csv", separator=";", infer_schema=False
    )
    sample = sample.rename(str.strip).select(pl.all().str.strip_chars().replace("", " "))
    sample = sample.drop_nulls("CONTROLN")
    outcomes = pl.read_csv(real_data / "kdd98_format/valtargt.txt", infer_schema=False).head(2940)
    # The table is 30 copies of the sample, with the ids and outcomes of other donors.
    table = pl.concat([sample] * 30).with_columns(outcomes)
    files = {
        "cup98lrn.zip": table.write_csv(),
        "cup98val.zip": table.drop("TARGET_B", "TARGET_D").write_csv(),
        "valtargt.txt": outcomes.write_csv(),
    }
    mirror("kdd98", files)
    assert campaigns.run_command(tmp_path, "fetch", "kdd98").status == 0
    directory = tmp_path / "kdd98"
    for name in ("tree_study.yml", "thesis.yml", "campaign.yml"):
        result = campaigns.run_command(directory, "run", name)
        assert result.status == 0, result.stderr
    column_types = dict(result.query_table("select column_name, kind from column_profile").rows())
    assert [column_types[name] for name in ("ZIP", "NOEXCH", "AGE")] == ["text", "text", "number"]
    assert "HPHONE_D" in result.query_table("from features").columns
    assert campaigns.run_command(directory, "reconcile", "valtargt.txt").status == 0
