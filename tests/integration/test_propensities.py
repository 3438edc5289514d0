"""Propensities on simulated logs. For speed, most tests execute the dbt models without dbt."""

import runpy
from datetime import date, timedelta
from functools import cache
from types import SimpleNamespace

import duckdb
import jinja2
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from breakeven.common.macros import load_macros
from breakeven.common.paths import DBT_PROJECT_DIRECTORY
from breakeven.features.candidates import parse_feature_library
from breakeven.features.expressions import to_sql
from breakeven.features.recipe import ORDER_COLUMNS
from breakeven.forecasting.effect_types import CampaignEffectForecast
from breakeven.report.results import CampaignResults
from breakeven.report.sections.propensities import build_propensities_section, describe_propensities
from tests.campaigns import run_campaign
from tests.unit.report.warehouses import create_settings_table

pytestmark = pytest.mark.xdist_group("propensities")
PROPENSITY_NAMES = ["lapse", "second_gift", "upgrade", "regular", "major"]
LOG_START, LOG_DAYS = date(2020, 1, 1), 1900
AS_OF_DATE = LOG_START + timedelta(LOG_DAYS)
TRANSACTION_KEYS = {"file": "log.csv", "id": "id", "date": "order_date", "amount": "amount"}
# The dbt models, in dependency order.
LABEL_MODELS = (
    "int_propensity_terms",
    "propensity_terms",
    "int_propensity_contacts",
    "propensity_contacts",
)
ALL_MODELS = (
    *LABEL_MODELS,
    "int_propensity_features",
    "ml_propensity_predictions",
    "propensity_tests",
    "propensities",
)


@cache
def simulate_log(donor_count=10_000):
    """Return a log with attrition, refunds, some monthly donors and two exceptional gifts."""
    rng, rows = np.random.default_rng(0), []
    for donor in range(donor_count):
        first_day, typical_amount = rng.integers(-600, LOG_DAYS), rng.lognormal(3, 0.6)
        last_day = first_day + rng.exponential(900)
        gift_count = rng.poisson(rng.gamma(1, 1.5) * (last_day - first_day) / 365)
        for day in [first_day, *rng.uniform(first_day, last_day, gift_count)]:
            amount = round(typical_amount * rng.lognormal(0, 0.6)) * (
                -1 if rng.random() < 0.02 else 1
            )
            rows.append((f"{donor:05}", int(day), amount, "used"))
        if rng.random() < 0.005:
            rows += [
                (f"{donor:05}", int(last_day) + 30 * month, 10, "regular") for month in range(20)
            ]
    log = pl.DataFrame(rows, ["id", "day", "amount", "status"], orient="row")
    log = log.filter(pl.col("day").is_between(0, LOG_DAYS - 1)).unique(["id", "day"], keep="first")
    major_donor_ids = (
        log.filter(pl.col("day") < 300, pl.col("amount") > 0)["id"].unique().sort()[:2]
    )
    exceptional_gifts = {
        "id": major_donor_ids,
        "day": [700, 1800],
        "amount": 90_000,
        "status": "exceptional",
    }
    log = pl.concat([log, pl.DataFrame(exceptional_gifts)], how="vertical_relaxed").sort(
        "day", "id"
    )
    return log.select("id", "amount", "status", order_date=LOG_START + pl.duration(days="day"))


def build_warehouse(
    log,
    names=PROPENSITY_NAMES,
    models=ALL_MODELS,
    audience_date=None,
    log_end=AS_OF_DATE - timedelta(1),
):
    """Return an in-memory warehouse in which the dbt `models` have been built from `log`."""
    warehouse = duckdb.connect()
    warehouse.register("log", log)
    create_settings_table(
        warehouse,
        propensities=names,
        log_start=LOG_START,
        log_end=log_end,
        audience_date=audience_date,
        currency="£",
    )
    warehouse.execute("create view stg_settings as from settings")
    warehouse.execute(
        "create table int_incrementality as select true as is_all_revenue, 'assumed' as basis"
    )
    warehouse.execute(
        "create table int_transactions as select *, '' as order_id, true as is_response from log"
    )
    warehouse.execute(
        f"create table int_orders as {load_macros().aggregate_order_lines('int_transactions')}"
    )
    features = [
        feature.model_dump() | {"sql": to_sql(feature.expression, ORDER_COLUMNS, is_aggregate=True)}
        for feature in parse_feature_library(load_macros().list_log_features(90, True))
    ]
    context = vars(load_macros()) | {
        "ref": lambda name: name,
        "is_scorable": lambda _: "true",
        "is_deceased": lambda *_: "false",
        "config": lambda **_: "",
        "omit_database": lambda relation: relation,
        "get_recipe": lambda: {"features": features, "log": {"exceptional_above": 10_000}},
    }
    dbt = SimpleNamespace(config=dict, ref=warehouse.table)
    for model in models:
        [path] = (
            path
            for suffix in ("sql", "py")
            for path in (DBT_PROJECT_DIRECTORY / "models").rglob(f"{model}.{suffix}")
        )
        if path.suffix == ".py":
            warehouse.register("model_output", runpy.run_path(path)["model"](dbt, warehouse))
            query = "from model_output"
        else:
            query = jinja2.Template(path.read_text()).render(context)
        warehouse.execute(f"create table {model} as {query}")
    return warehouse


@pytest.fixture(scope="module")
def full_warehouse():
    with build_warehouse(simulate_log()) as warehouse:
        yield warehouse


def compute_labels(gifts, as_of_date, major_amount):
    """Return one donor's labels at `as_of_date`, as a reference implementation."""
    earlier_gifts = [gift for gift in gifts if gift.order_date < as_of_date]
    last_year_gifts = [
        gift for gift in earlier_gifts if gift.order_date >= as_of_date - timedelta(365)
    ]
    window_gifts = [
        gift for gift in gifts if as_of_date <= gift.order_date < as_of_date + timedelta(365)
    ]
    last_year_amounts, window_amounts = (
        [gift.amount for gift in period_gifts if gift.status != "regular"]
        for period_gifts in (last_year_gifts, window_gifts)
    )
    has_one_gift = (
        len({gift.order_date for gift in earlier_gifts}) == 1
        and earlier_gifts[0].status != "regular"
    )
    return {
        "lapse": not window_gifts if last_year_gifts else None,
        "second_gift": bool(window_gifts) if has_one_gift else None,
        "upgrade": any(amount >= 1.25 * max(last_year_amounts) for amount in window_amounts)
        if last_year_amounts
        else None,
        "regular": len(window_amounts) < len(window_gifts)
        if last_year_gifts and len(last_year_amounts) == len(last_year_gifts)
        else None,
        "major": any(amount >= major_amount for amount in window_amounts),
    }


def test_propensity_labels_equal_reference():
    gifts = simulate_log().filter(pl.col("amount") > 0)
    as_of_dates = [AS_OF_DATE - timedelta(365 * years_ago) for years_ago in (1, 2, 3, 4)]
    amounts = gifts.filter(pl.col("order_date") < as_of_dates[0], status="used")["amount"]
    median_amount, top_percentile_amount = np.quantile(amounts, [0.5, 0.99], method="inverted_cdf")
    expected = {
        (donor_id, as_of_date): compute_labels(
            [SimpleNamespace(**row) for row in donor_gifts.to_dicts()],
            as_of_date,
            max(top_percentile_amount, 5 * median_amount),
        )
        for (donor_id,), donor_gifts in gifts.group_by("id")
        for as_of_date in as_of_dates
        if donor_gifts["order_date"].min() < as_of_date
    }
    warehouse = build_warehouse(simulate_log(), models=LABEL_MODELS)
    rows = warehouse.sql("from propensity_contacts where horizons_ago > 0").pl().to_dicts()
    assert {
        (row["id"], row["as_of_date"]): {name: row[name] for name in PROPENSITY_NAMES}
        for row in rows
    } == expected
    assert all(any(labels[name] for labels in expected.values()) for name in PROPENSITY_NAMES)


@pytest.mark.long
def test_holdout_predictions_ignore_later_gifts(full_warehouse):
    is_later = pl.col("order_date") >= AS_OF_DATE - timedelta(365)
    modified_log = simulate_log().filter(~is_later | (pl.col("id") < "07000"))
    modified_log = modified_log.with_columns(
        pl.col("amount") * pl.when(is_later).then(2).otherwise(1)
    )
    query = """select id, chance from ml_propensity_predictions join propensity_contacts
        using (contact_key) where horizons_ago = 1 and name = 'major' order by id"""
    expected = full_warehouse.sql(query).pl()
    assert expected["chance"].n_unique() > 100
    assert_frame_equal(
        build_warehouse(modified_log, ["major"]).sql(query).pl(), expected, check_exact=True
    )


@pytest.mark.long
def test_days_between_log_end_and_audience_date_do_not_change_predictions(full_warehouse):
    later_warehouse = build_warehouse(
        simulate_log(), ["lapse"], audience_date=AS_OF_DATE + timedelta(400)
    )
    query = "from propensities where name = 'lapse' order by id"
    assert_frame_equal(
        later_warehouse.sql(query).pl(), full_warehouse.sql(query).pl(), check_exact=True
    )


def test_labels_ignore_gifts_from_audience_date_onwards():
    audience_date, log = AS_OF_DATE - timedelta(200), simulate_log()
    truncated_warehouse = build_warehouse(
        log.filter(pl.col("order_date") < audience_date),
        models=LABEL_MODELS,
        log_end=audience_date - timedelta(1),
    )
    query = "from propensity_contacts order by contact_key"
    assert_frame_equal(
        build_warehouse(log, models=LABEL_MODELS, audience_date=audience_date).sql(query).pl(),
        truncated_warehouse.sql(query).pl(),
    )


@pytest.mark.long
def test_predictions_are_calibrated_and_not_worse_than_recency(full_warehouse):
    metrics = full_warehouse.sql("from propensity_tests where skipped_because is null").pl()
    assert metrics["name"].to_list() == ["lapse", "second_gift", "upgrade", "major"]
    assert (metrics["auc_high"] > metrics["recency_auc"]).all()
    assert (metrics["auc_low"] > 0.5).all()
    terciles = full_warehouse.sql(
        """select sum(chance - is_case::int) / sqrt(sum(chance * (1 - chance))) as z from (
            select *, ntile(3) over (partition by name order by chance, contact_key) as tercile
            from ml_propensity_predictions join (
                unpivot propensity_contacts on lapse, second_gift, upgrade, major
                into name name value is_case
            ) using (contact_key, name) where horizons_ago = 1
        ) group by name, tercile"""
    ).pl()
    assert terciles.height == 12
    assert terciles["z"].abs().max() < 3.5


@pytest.mark.long
def test_recurring_calibration_error_is_partly_corrected(monkeypatch):
    # Each donor's rate is constant, so cumulative features drift while the behaviour does not.
    rng = np.random.default_rng(1)
    rates = rng.gamma(1, 1, 5000)
    ids = rng.choice(len(rates), 30_000, p=rates / rates.sum())
    log = pl.DataFrame({"id": ids.astype(str), "day": rng.integers(0, LOG_DAYS, len(ids))})
    log = log.select(
        "id", amount=1, status=pl.lit("used"), order_date=LOG_START + pl.duration(days="day")
    )

    def compute_calibration_error():
        query = "select abs(expected_rate - actual_rate) from propensity_tests"
        return build_warehouse(log, ["lapse"]).sql(query).fetchall()[0][0]

    corrected_error = compute_calibration_error()
    monkeypatch.setattr(CampaignEffectForecast, "coefficients", (0.0, 0.0))
    assert corrected_error < 0.75 * compute_calibration_error()


@pytest.mark.long
def test_propensity_with_too_few_cases_is_skipped_and_others_are_scored(full_warehouse):
    person_counts = dict(full_warehouse.sql("select name, people from propensity_tests").fetchall())
    del person_counts["regular"]
    assert (
        dict(full_warehouse.sql("select name, count(*) from propensities group by 1").fetchall())
        == person_counts
    )
    summary_lines = describe_propensities(CampaignResults.from_warehouse(full_warehouse))
    assert summary_lines[0].startswith(f"Lapsing: of {person_counts['lapse']:,} people")
    assert summary_lines[3].startswith("Becoming regular: skipped, because there are too few cases")
    assert (
        len(
            list(build_propensities_section(CampaignResults.from_warehouse(full_warehouse)))[
                -1
            ].rows
        )
        == 4
    )


@pytest.mark.parametrize(
    ("log_days", "horizon_days"),
    [(119, None), (120, 30), (546, 91), (728, 182), (1094, 182), (1095, 365)],
)
def test_horizon_depends_on_log_length(log_days, horizon_days):
    warehouse = build_warehouse(
        simulate_log(), models=LABEL_MODELS[:2], audience_date=LOG_START + timedelta(log_days)
    )
    assert warehouse.sql("select horizon_days from propensity_terms").fetchall() == [
        (horizon_days,)
    ]


def test_skipped_propensity_reports_its_reason():
    short_warehouse = build_warehouse(simulate_log(), audience_date=LOG_START + timedelta(60))
    assert all(
        "covers 60 days" in line
        for line in describe_propensities(CampaignResults.from_warehouse(short_warehouse))
    )
    constant_amount_log = simulate_log().filter(status="used").with_columns(amount=1)
    summary_lines = describe_propensities(
        CampaignResults.from_warehouse(
            build_warehouse(constant_amount_log, ["upgrade", "major", "regular"])
        )
    )
    assert ["different sizes" in line for line in summary_lines] == [True, True, False]
    assert "nobody in the log" in summary_lines[2]


def test_propensity_tables_are_empty_unless_requested():
    warehouse = build_warehouse(simulate_log(), [])
    assert not any(warehouse.table(model).fetchall() for model in ALL_MODELS)
    assert (
        describe_propensities(CampaignResults.from_warehouse(warehouse))
        == list(build_propensities_section(CampaignResults.from_warehouse(warehouse)))
        == []
    )


@pytest.mark.long
def test_lapse_is_scored_for_every_eligible_donor():
    warehouse = build_warehouse(simulate_log().filter(pl.col("id") < "01500"), ["lapse"])
    [metrics] = warehouse.sql("from propensity_tests").pl().to_dicts()
    assert metrics["skipped_because"] is None
    assert metrics["auc_low"] > 0.5
    assert warehouse.sql("from propensities").pl().height == metrics["people"]


@pytest.mark.long
def test_run_writes_propensities_by_decile_for_the_living(tmp_path):
    # The deceased are 50 to 99, whom an earlier rule also suppresses, and 100 to 149.
    people = pl.DataFrame({"id": [f"{index:05}" for index in range(1500)]}).with_columns(
        no_post=pl.when(pl.col("id") < "00100").then(pl.lit("Y")).otherwise(pl.lit("N")),
        state=pl.when(pl.int_range(pl.len()) // 50 == 1)
        .then(pl.lit("Deceased"))
        .otherwise(pl.lit("Active")),
    )
    result = run_campaign(
        tmp_path,
        {
            "log": simulate_log().filter(pl.col("id") < "01500").drop("status"),
            "people": people,
            "Verstorbene": people.slice(100, 50).select("id"),
            "moved": people.slice(150, 50).select("id"),
        },
        joins=[{"name": "donor", "file": "people.csv", "key": "id"}],
        suppress=[
            {"where": "no_post = 'Y'"},
            {"where": "state = 'Deceased'"},
            "Verstorbene.csv",
            "moved.csv",
        ],
        transactions=TRANSACTION_KEYS,
        as_of={"audience": str(AS_OF_DATE + timedelta(30))},
        cost=1,
        models=["cart"],
        propensities=["lapse"],
    )
    table = result.query_table("from propensities")
    assert table.columns == ["id", "name", "chance", "decile"]
    means = table.group_by("decile").agg(pl.col("chance").mean()).sort("decile")
    assert means["decile"].to_list() == list(range(1, 11))
    assert means["chance"].is_sorted(descending=True)
    counted_ids = result.query_table("from propensity_contacts")["id"].cast(pl.Int64)
    assert set((counted_ids // 50).filter(counted_ids < 200)) == {0, 3}
    forecast = result.query_row("from propensity_tests")
    assert forecast["people"] == table.height
    assert forecast["forecast_cases"] == pytest.approx(table["chance"].sum())
    # An exceptional gift is excluded from the orders, but still counts as a major gift.
    donor_id = simulate_log().filter(status="exceptional")["id"][-1]
    query = f"select major from propensity_contacts where id = '{donor_id}' and horizons_ago = 1"
    assert result.query_row(query) == {"major": True}
