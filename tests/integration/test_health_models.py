"""The SQL of `marts/health` on a few rows, rendered with Jinja and no dbt run."""

from datetime import date, timedelta

import jinja2
import polars as pl
import pytest

from breakeven.common.macros import load_macros
from breakeven.common.paths import DBT_PROJECT_DIRECTORY
from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import StatusRuleSpec
from tests.recurring_payments import build_recipe

MODEL_NAMES = ("gifts", "people", "revenue_by_year", "retention", "cohort_value")
GIFT_SCHEMA = {
    **{"person": pl.String, "paid_on": pl.String, "paid": pl.Float64},
    **{"appeal": pl.String, "gift_type": pl.String},
}
CONTACT_SCHEMA = {"id": pl.String, "day": pl.String, "code": pl.String, "cost": pl.Float64}
RULES = {"shared id": "person = 'ANON'", "failed": "gift_type = 'FAILED'"}
RULES |= {"regular": "gift_type = 'DEBIT'"}
INPUT_TABLES_SQL = """
    create table stg_transactions as select * replace (paid_on::date as paid_on) from payments;
    create table stg_prices as select 0.5::double as margin;
    create table int_past_contacts as
        select *, day::date as contact_date, false as is_control from mailings;
    create table int_transactions as {transactions};
    create table int_attributed_transactions as {attributed};
    create table stg_settings as
        select {month} as fiscal_start_month, {day} as fiscal_start_day,
            min(order_date) as log_start, max(order_date) as log_end
        from int_transactions where status in ('used', 'regular');
    create table int_contact_spine as select 1 as contact_key, 'prospect' as id;
    create table int_audience_details as
        select 1 as contact_key, 'H1' as household, null::text as suppression_reason {carried};
"""


def build_marts(gifts, contacts=(), start=(1, 1), carried_names=()):
    """Return each mart as a frame. `start` is the month and the day that start the fiscal year."""
    recipe, macros = build_recipe(), load_macros()
    rules = [StatusRuleSpec(status=status, condition=sql) for status, sql in RULES.items()]
    context = recipe.replace(log=recipe.log.model_copy(update={"rules": rules})).to_macro_context()
    columns = [{"list_name": name, "position": index} for index, name in enumerate(carried_names)]
    environment = jinja2.Environment(extensions=["jinja2.ext.do"])
    environment.globals |= vars(macros)
    environment.globals |= {"ref": str, "get_recipe": lambda: context}
    environment.globals["get_rows"] = lambda *_: columns
    rows = [(*gift, None, None)[:5] for gift in gifts]
    with open_sandbox_database(recipe) as (session, _):
        payments = pl.DataFrame(rows, GIFT_SCHEMA, orient="row").with_row_index("__row")
        session.register("payments", payments)
        session.register("mailings", pl.DataFrame(list(contacts), CONTACT_SCHEMA, orient="row"))
        session.execute(
            INPUT_TABLES_SQL.format(
                transactions=macros.classify_transactions(context["log"], "stg_transactions"),
                attributed=macros.attribute_transactions(
                    "int_transactions", "int_past_contacts", True, 60, context["words"]
                ),
                month=start[0],
                day=start[1],
                carried="".join(f", {index} as carried_{index}" for index in range(len(columns))),
            )
        )
        for name in MODEL_NAMES:
            text = (DBT_PROJECT_DIRECTORY / f"models/marts/health/{name}.sql").read_text("utf-8")
            session.execute(f"create table {name} as {environment.from_string(text).render()}")
        return {name: session.table(name).pl() for name in MODEL_NAMES}


def list_daily_gifts(first_day, last_day, weekday_count=7):
    days = pl.date_range(date.fromisoformat(first_day), date.fromisoformat(last_day), eager=True)
    return [(f"p{day}", str(day), 10) for day in days if day.weekday() < weekday_count]


@pytest.mark.parametrize("start", [date(2024, 1, 1), date(2024, 3, 1), date(2024, 4, 6)], ids=str)
def test_fiscal_year_changes_on_its_first_day(start):
    next_start = start.replace(year=2025)
    days = [start - timedelta(1), start, next_start - timedelta(1), next_start]
    gifts = [("a", str(day), 2**index) for index, day in enumerate(days)]
    revenue = build_marts(gifts, start=(start.month, start.day))["revenue_by_year"]
    expected = [(start.replace(year=2023), True, 1), (start, False, 6), (next_start, True, 8)]
    assert revenue["fiscal_year_start", "is_partial", "amount"].rows() == expected


@pytest.mark.parametrize(
    ("first_day", "last_day", "weekday_count", "is_partial"),
    [
        ("2022-01-01", "2022-12-31", 7, False),
        ("2022-01-02", "2022-12-31", 7, True),
        ("2022-01-01", "2022-12-30", 7, True),
        # The year 2022 starts and ends on a Saturday.
        ("2022-01-03", "2022-12-30", 5, False),
        ("2022-01-03", "2022-12-23", 5, True),
    ],
)
def test_year_is_partial_if_the_log_lacks_an_edge(first_day, last_day, weekday_count, is_partial):
    marts = build_marts(list_daily_gifts(first_day, last_day, weekday_count))
    assert marts["retention"]["is_partial"].to_list() == [is_partial]


def test_donors_are_classified_only_after_a_whole_year():
    years_by_person = {
        "loyal": [2020, 2021, 2022, 2023, 2024],
        "returning": [2020, 2023, 2024],
        "second": [2022, 2023],
        "once": [2022],
        "early": [2021],
    }
    gifts = [(id, f"{year}-07-01", 10) for id, years in years_by_person.items() for year in years]
    gifts += [("refunded", "2023-02-01", 30), ("refunded", "2023-02-09", -30)]
    retention = build_marts(gifts)["retention"]
    assert retention.select("^.*donors$").rows() == [
        # All, new, second-year, multi-year, reactivated, unclassified, retained and lapsed.
        (2, None, None, None, 0, 2, None, None),
        (2, None, None, None, 0, 2, None, None),
        (3, 2, None, None, 0, 1, 1, 1),
        (3, 0, 1, 1, 1, 0, 2, 1),
        (2, 0, 0, 2, 0, 0, 2, 1),
    ]
    assert retention.select("^.*rate$").row(3) == (2 / 3, 1 / 2, 1, 1 / 2)


def test_year_with_no_gifts_has_a_row():
    marts = build_marts([("a", "2020-01-01", 5), ("a", "2022-12-31", 7)])
    assert marts["revenue_by_year"]["amount"].to_list() == [5, 0, 7]
    assert marts["retention"]["reactivated_donors"].to_list() == [0, 0, 1]
    assert marts["cohort_value"]["cumulative_net"].to_list() == [2.5, 2.5, 6]


def test_revenue_counts_all_money_received():
    gifts = [("member", f"2024-0{month}-01", 1) for month in range(1, 6)]
    gifts += [("rich", "2024-03-01", 50_000), ("debit", "2024-03-01", 10, None, "DEBIT")]
    gifts += [(person, "2024-03-01", 100) for person in ("ANON", None)]
    gifts += [(person, "2024-03-01", 7, None, "FAILED") for person in ("ANON", None, "a")]
    revenue = build_marts(gifts)["revenue_by_year"]
    # All, one-off, recurring, exceptional, anonymous and refunds.
    assert revenue.select("^.*amount$").rows() == [(50_215, 50_200, 15, 50_000, 200, 0)]


def test_cohort_bears_the_cost_of_its_prospects_and_later_contacts():
    gifts = [("a", "2023-03-10", 20, "cold"), ("a", "2024-03-10", 40, "WARM")]
    gifts += [("b", "2023-03-12", 10), ("c", "2023-03-01", 8)]
    contacts = [(person, "2023-03-01", "COLD", 1) for person in ("a", "b", "prospect")]
    contacts += [("a", "2024-03-01", "WARM", 2), ("b", "2024-03-01", "WARM", None)]
    cohorts = build_marts(gifts, contacts)["cohort_value"]
    assert cohorts["source", "donors", "contacts_without_cost", "cumulative_net"].rows() == [
        ("COLD", 2, 0, 12),
        ("COLD", 2, 1, 30),
        (None, 1, 0, 4),
        (None, 1, 0, 4),
    ]


def test_carried_columns_keep_their_names_unless_taken():
    expected = {
        "City": "City",
        "HOUSEHOLD": "HOUSEHOLD_3",
        "household_2": "household_2",
        "CITY": "CITY_2",
        'a "b" {{ 7 * 7 }}': 'a "b" {{ 7 * 7 }}',
    }
    people = build_marts([("a", "2024-01-01", 5)], carried_names=expected)["people"].sort("id")
    assert people.select("id", "household", *expected.values()).rows() == [
        ("a", *[None] * 6),
        ("prospect", "H1", *range(5)),
    ]
