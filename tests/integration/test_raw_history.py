"""An uncleaned history and audience, with a leaking column, an outlier and suppression flags."""

import numpy as np
import polars as pl
import pytest

from tests.campaigns import MONEY_KEYS, copy_run, run_campaign, run_command, simulate_donors


@pytest.fixture(scope="module")
def raw_run(tmp_path_factory):
    rng, row_index = np.random.default_rng(0), pl.int_range(pl.len())

    def simulate_people(row_count, seed):
        return simulate_donors(row_count, seed, 6, rate=0.15)[0].with_columns(
            months_since_gift=rng.integers(13, 60, row_count),
            fee=rng.choice([10, 20, 30], row_count),
        )

    has_responded = pl.col("gift") > 0
    history = simulate_people(3000, 1).with_columns(
        months_since_gift=pl.when(has_responded)
        .then(10 + row_index % 3)
        .otherwise("months_since_gift"),
        gift=pl.when(row_index == has_responded.arg_max()).then(90_000).otherwise("gift"),
    )
    audience = (
        simulate_people(1000, 2)
        .drop("gift")
        .with_columns(
            Deceased=row_index % 50 == 0,
            **{
                "Do Not Email": row_index % 5 == 0,
                "Spouse Deceased": row_index % 3 == 0,
                "Do Not Mail or Phone": row_index == 500 + 11,
                "Mail Opt Out": pl.when(row_index == 613)
                .then(pl.lit("Opted Out"))
                .otherwise(pl.lit("Opted In")),
            },
            **{
                "Do Not Mail": pl.when(row_index % 30 == 1).then(pl.lit("Y")),
                "Do Not Phone": row_index % 2 == 0,
            },
            home=row_index // 2 + 1,
            tier=row_index,
        )
    )
    ids = audience["donor_id"]
    tables = {
        "history": history,
        "audience": audience,
        "stop": pl.DataFrame({"id": [f"{int(donor_id):,}" for donor_id in ids[2:5]]}),
        "complaints": pl.DataFrame({"donor_id": ids[7:9], "why": "noise"}),
    }
    suppress = ["stop.csv", "complaints.csv", {"where": "tier >= 980"}]
    keys = {"suppress": suppress, "household": "home", "models": ["cart"]}
    return run_campaign(tmp_path_factory.mktemp("raw"), tables, **MONEY_KEYS, **keys)


def test_list_excludes_exactly_suppressed_rows_and_has_one_contact_per_household(raw_run):
    scores = raw_run.query_table("select *, id[3:]::int as row from scores")
    suppressed_rows = {
        *range(0, 1000, 50),
        *range(1, 1000, 30),
        2,
        3,
        4,
        7,
        8,
        511,
        613,
        *range(980, 1000),
    }
    assert set(scores.filter("is_suppressed")["row"]) == suppressed_rows
    listed_rows = scores.filter("is_selected")["row"]
    assert len(listed_rows) == (listed_rows // 2).n_unique() > 100
    assert suppressed_rows.isdisjoint(listed_rows)
    assert raw_run.query_row("from forecast")["contacts"] == len(listed_rows)


def test_leaking_column_is_excluded_and_exceptional_gift_is_reported(raw_run):
    leaks = raw_run.query_table(
        "select column_name from int_feature_profile where screening_status = 'leak'"
    )
    # A count exported after the campaign may be flagged too.
    assert set(leaks["column_name"]) - {"gift_count"} == {"months_since_gift"}
    assert "90,000.00" in raw_run.stdout
    forecast = raw_run.query_row("from forecast")
    assert -forecast["cost"] <= forecast["profit_low"] < forecast["profit_high"] < 5000


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no rows"),
        (["nobody,20"], "None of its 1 rows"),
        ([f"02{index:06},20" for index in range(300)] * 2, "exported twice"),
        ([f"02{index:06},2000" for index in range(300)], "same units"),
    ],
    ids=["header only", "unknown ids", "duplicated", "cents"],
)
def test_reconcile_rejects_implausible_file(raw_run, tmp_path, rows, message):
    (tmp_path / "in.csv").write_text("\n".join(["donor_id,gift", *rows]))
    result = run_command(copy_run(raw_run, tmp_path).directory, "reconcile", tmp_path / "in.csv")
    assert (result.status, message in result.stderr) == (2, True), result.stderr
    assert not list(result.output_directory.glob("runs/*/results/*"))


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda table: pl.concat([table, table[:5]]), "5 rows repeat"),
        (lambda table: table.with_columns(pl.col(pl.Float64) * 100), "other units"),
        (lambda table: table.with_columns(pl.col(pl.Float64) + None), "is empty"),
    ],
    ids=["duplicated", "cents", "blank"],
)
def test_score_rejects_implausible_file(raw_run, tmp_path, corrupt, message):
    audience = pl.read_csv(
        raw_run.directory / "audience.csv", schema_overrides={"donor_id": pl.String}
    )
    corrupt(audience).write_csv(tmp_path / "in.csv")
    result = run_command(
        tmp_path, "score", raw_run.output_directory / "model.json", "in.csv", "--out", "s.csv"
    )
    assert (result.status, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "s.csv").exists()
