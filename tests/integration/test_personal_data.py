"""Special categories are no features, and the report and the model hold nobody's data."""

import html
import json
import re
from datetime import date

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from breakeven.report.vega import load_vega_bundle
from tests.campaigns import (
    PROGRAMME_AUDIENCE_DATE,
    PROGRAMME_KEYS,
    build_programme_tables,
    run_campaign,
    run_command,
)

pytestmark = pytest.mark.long

MAJOR_DONOR_ID = "ZQ7741903"
SECRETS = (
    *(MAJOR_DONOR_ID, "876543", "876,543", "2025-03-17", "1911-04-23"),  # Single gifts
    *("1953-02-31", "1853-06-14", "Zebedee", "Quillfeather", "Ŧ", "Xanthippe", "Wolstenholme"),
    *("48213977", "48213976"),
)


def build_tables():
    """Return a simulated programme with special categories, and with `SECRETS` in its cells."""
    tables, generator = build_programme_tables(), np.random.default_rng(0)
    donors, gifts = tables["donors"], tables["gifts"]
    row_count = donors.height
    # The features with a secret must predict giving, or the model would not read them.
    gift_counts = dict(gifts["Donor ID"].value_counts().rows())
    frequency = np.array([gift_counts.get(donor_id, 0) for donor_id in donors["Donor ID"]])
    top_index = int(frequency.argmax())

    def add_noise():
        return frequency + generator.integers(0, 4, row_count)

    def plant_cells(cells, *secrets):
        cells = list(map(str, cells))
        for offset, secret in enumerate(secrets):
            cells[(top_index + offset) % row_count] = secret
        return pl.Series(cells)

    birthdays = np.datetime64("1975-01-01") - 300 * add_noise().clip(max=40)
    birthdays -= generator.integers(0, 1_000, row_count)
    donors = donors.with_columns(
        Born=plant_cells(birthdays, "1953-02-31", "1853-06-14"),
        Club=plant_cells(np.where(add_noise() > 5, "Café", "Walk"), "Ŧ Quillfeather"),
        Visits=plant_cells(add_noise(), "48213977", "ask Zebedee"),
        Street=plant_cells((f"{number} Long Road" for number in range(row_count)), "Wolstenholme"),
        Konfession=generator.integers(1, 4, row_count),
        Attribute=generator.choice(["Labour", "Conservative", "Green"], row_count),
        Ethnicity=generator.choice(["A", "B"], row_count),
        **{"Party Size": generator.integers(1, 6, row_count)},
    )
    gifts = gifts.with_columns(
        pl.col("Donor ID").cast(pl.String),
        Tribute=generator.choice(["Catholic", "Muslim", "None given"], gifts.height),
        Fund=generator.choice(["Health", "Schools", "Water"], gifts.height),
    )
    extra_gifts = gifts.head(3).with_columns(
        pl.Series("Donor ID", [MAJOR_DONOR_ID, gifts["Donor ID"][0], gifts["Donor ID"][1]]),
        pl.Series("Gift Date", [date(2025, 3, 17), date(1911, 4, 23), date(2025, 1, 6)]),
        pl.Series("Amount", [876_543.0, 10, 10]),
    )
    stray_contact = (
        tables["appeals"]
        .head(1)
        .with_columns(pl.lit(None).alias("Date Mailed"), Appeal=pl.lit("Xanthippe"))
    )
    return {
        "donors": donors,
        "gifts": pl.concat([gifts, extra_gifts], how="vertical_relaxed"),
        "appeals": pl.concat([tables["appeals"], stray_contact], how="vertical_relaxed"),
    }


@pytest.fixture(scope="module")
def planted_run(tmp_path_factory):
    features = {
        "is_left": "Attribute = 'Labour'",
        "tributes": "count(*) filter (where Tribute = 'Muslim')",
    }
    # Visits is made from the gifts, so the leakage checks would leave it out.
    keys = PROGRAMME_KEYS | {
        "features": features,
        "keep": ["Ethnicity", "Visits"],
        "control_share": 0,
    }
    return run_campaign(tmp_path_factory.mktemp("planted"), build_tables(), **keys)


def test_special_categories_are_left_out_unless_kept(planted_run):
    reasons = dict(planted_run.query_table("select column_name, reason from column_profile").rows())
    categories = {
        name: match[1]
        for name, reason in reasons.items()
        if (match := re.match(r"may reveal (\w+)", reason))
    }
    assert categories == {
        "donor_Konfession": "religion",
        "donor_Attribute": "politics",
        "is_left": "politics",
        "tributes": "religion",
        "transactions.Tribute": "religion",
        "log_tribute_catholic_share": "religion",
        "log_tribute_muslim_share": "religion",
        "log_tribute_none_given_share": "religion",
    }
    features = set(planted_run.query_table("from features limit 0").columns)
    assert features.isdisjoint(categories)
    assert {"donor_Ethnicity", "donor_Party Size", "log_fund_health_share"} <= features
    for name in ("Konfession", "Attribute", "Tribute", "is_left", "tributes"):
        assert planted_run.stdout.count(f"Left out '{name}': may reveal") == 1


def test_text_of_one_person_is_no_feature_though_it_recurs_in_each_campaign(planted_run):
    row = planted_run.query_row("from column_profile where column_name = 'donor_Street'")
    assert "nearly unique" in row["reason"]


def test_summary_names_what_the_report_withholds(planted_run):
    for secret in (MAJOR_DONOR_ID, "876,543", "2025-03-17", "1953-02-31", "Zebedee"):
        assert secret in planted_run.stdout


@pytest.fixture(scope="module")
def exported_sql(planted_run):
    options = ["--table", "gifts", "--as-of", PROGRAMME_AUDIENCE_DATE]
    options += ["--with=contacts=appeals", "--with=donor=donors"]
    result = run_command(planted_run.directory, "export", "out/model.json", *options)
    assert result.status == 0, result.stderr
    return result.stdout


def test_shared_files_hold_no_id_cell_or_gift_of_one_person(planted_run, exported_sql):
    report = (planted_run.output_directory / "report.html").read_text("utf-8")
    # Vega's bundle is the same on every page, and its digits match ids by coincidence.
    report = report.replace(load_vega_bundle(), "")
    assert "base64," not in report
    model = json.loads((planted_run.output_directory / "model.json").read_bytes())
    columns = {column["name"] for column in model["about"]["recipe"]["columns"]}
    assert {"Born", "Club", "Visits"} <= columns
    assert any("CAFÉ" in categories for categories in model["levels"])
    ids = set(planted_run.query_table("from scores")["id"])
    for text in (report, json.dumps(model, ensure_ascii=False), exported_sql):
        decoded = re.sub(r"\\u(\w{4})", lambda match: chr(int(match[1], 16)), html.unescape(text))
        # The decimals of a fitted coefficient can hold any digits.
        assert not re.findall(rf"(?<![\d.])(?:{'|'.join(SECRETS)})", decoded, re.IGNORECASE)
        assert ids.isdisjoint(re.findall(r"(?<![\w.])\w+", decoded))


def test_saved_model_and_its_sql_score_as_the_run_did(planted_run, exported_sql, tmp_path):
    options = ["--as-of", PROGRAMME_AUDIENCE_DATE, "--out", tmp_path / "scores.parquet"]
    options += ["--with=contacts=appeals.csv", "--with=donor=donors.csv"]
    result = run_command(planted_run.directory, "score", "out/model.json", "gifts.csv", *options)
    assert result.status == 0, result.stderr
    with duckdb.connect() as session:
        for name, table in build_tables().items():
            session.register(name, table)
        sql_scores = session.sql(exported_sql).pl()
    expected = planted_run.query_rescored()["id", "p_response", "expected_amount"]
    for scores in (pl.read_parquet(tmp_path / "scores.parquet"), sql_scores):
        actual = expected["id"].to_frame().join(scores[expected.columns], on="id")
        assert_frame_equal(actual, expected, check_row_order=False, rel_tol=0, abs_tol=1e-9)
