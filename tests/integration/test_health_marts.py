"""The marts on the health of the file, against pandas sums from the raw exports."""

import numpy as np
import pandas as pd
import pytest

from tests.campaigns import build_log_tables, build_programme_tables, run_campaign

COHORT_KEY = ["recruitment_year", "source"]
NO_CONTACTS = pd.DataFrame({"id": "", "date": pd.NaT, "code": "", "cost": 0.0}, index=[])


def get_fiscal_years(dates, start_month):
    return dates.dt.year - (dates.dt.month < start_month)


def read_mart(run, query):
    return pd.DataFrame(run.query_table(query).to_dict(as_series=False))


def assert_revenue_equal(run, gifts):
    actual = read_mart(run, "select year(fiscal_year_start) as year, * from revenue_by_year")
    masks = {"one_off_amount": ~gifts.is_recurring, "recurring_amount": gifts.is_recurring}
    masks |= {
        "amount": True,
        "anonymous_amount": gifts.id.isna(),
        "refund_amount": gifts.amount < 0,
    }
    for column, mask in masks.items():
        expected = (gifts.amount * mask).groupby(gifts.year).sum().to_dict()
        assert actual.set_index("year")[column].map(float).to_dict() == pytest.approx(expected)


def list_donors_by_year(gifts):
    totals = gifts.groupby(["year", "id"]).amount.sum().round(4)
    return totals[totals > 0].reset_index().groupby("year").id.agg(set).to_dict()


def assert_retention_equal(run, gifts, first_whole_year):
    donors = list_donors_by_year(gifts)
    earlier = {year: set().union(*(donors[y] for y in donors if y < year)) for year in donors}
    rows = run.query_table("from retention").to_dicts()
    assert [row["fiscal_year_start"].year for row in rows] == list(donors)
    for row, year in zip(rows, donors, strict=True):
        current, previous = donors[year], donors.get(year - 1, set())
        dormant = earlier[year] - previous
        expected = {"donors": len(current), "reactivated_donors": len(current & dormant)}
        if dormant:
            expected["reactivation_rate"] = len(current & dormant) / len(dormant)
        if year > first_whole_year:
            expected["new_donors"] = len(current - earlier[year])
            expected["retained_donors"] = len(current & previous)
            expected["lapsed_donors"] = len(previous - current)
            expected["retention_rate"] = len(current & previous) / len(previous)
        if year > first_whole_year + 1:
            recruits = previous - earlier[year - 1]
            for name, base in {"second_year": recruits, "multi_year": previous - recruits}.items():
                expected[f"{name}_donors"] = len(current & base)
                expected[f"{name}_rate"] = len(current & base) / len(base)
        classes = ("new", "second_year", "multi_year", "reactivated")
        classified_count = sum(expected.get(f"{name}_donors", 0) for name in classes)
        expected["unclassified_donors"] = len(current) - classified_count
        del row["fiscal_year_start"], row["is_partial"]
        actual = {name: value for name, value in row.items() if value is not None}
        assert actual == pytest.approx(expected), year


def assert_cohort_value_equal(run, gifts, contacts, margin):
    gifts = gifts.dropna(subset="id")
    year_totals = gifts.groupby(["id", "year"]).amount.transform("sum").round(4)
    recruits = (
        gifts[(gifts.amount > 0) & (year_totals > 0)]
        .assign(is_uncoded=lambda rows: rows.code == "", negated=lambda rows: -rows.amount)
        .sort_values(["date", "is_uncoded", "negated", "code"])
        .drop_duplicates("id")
        .set_index("id")
    )
    events = [gifts.assign(net=margin * gifts.amount), contacts.assign(net=-contacts.cost)]
    events = pd.concat([rows for rows in events if len(rows)], ignore_index=True)
    first_gifts = recruits.reindex(events.id).reset_index()
    is_recruited = first_gifts.date <= events.date
    events["recruitment_year"] = np.where(is_recruited, first_gifts.year, events.year)
    events["source"] = np.where(is_recruited, first_gifts.code, events.code)
    yearly_net = events.pivot_table("net", COHORT_KEY, "year", "sum", fill_value=0)
    expected = {
        key: net for key, net in yearly_net.cumsum(axis=1).stack().items() if key[2] >= key[0]
    }
    actual = read_mart(
        run,
        """select year(recruitment_year_start) as recruitment_year, coalesce(source, '') as source,
        year(fiscal_year_start) as year, donors, cumulative_net from cohort_value""",
    )
    actual_net = actual.set_index([*COHORT_KEY, "year"]).cumulative_net
    assert actual_net.to_dict() == pytest.approx(expected, abs=1e-6)
    actual_donors = actual[actual.donors > 0].set_index(COHORT_KEY).donors
    assert actual_donors.to_dict() == recruits.groupby(["year", "code"]).size().to_dict()


def assert_marts_equal(run, gifts, first_whole_year, contacts=NO_CONTACTS, start_month=1, margin=1):
    """Compare the marts of `run` with sums of the counted `gifts` and the `contacts`."""
    gifts = gifts.assign(year=get_fiscal_years(gifts.date, start_month))
    contacts = contacts.assign(year=get_fiscal_years(contacts.date, start_month))
    assert_revenue_equal(run, gifts)
    assert_retention_equal(run, gifts, first_whole_year)
    assert_cohort_value_equal(run, gifts, contacts, margin)


def list_partial_years(run):
    query = "select year(fiscal_year_start) as year from retention where is_partial"
    return run.query_table(query)["year"].to_list()


def fill_attributed_codes(gifts, contacts):
    """Give each of `gifts` with no code that of the person's latest contact within 90 days."""
    latest = pd.merge_asof(
        gifts.sort_values("date"),
        contacts[["id", "date", "code"]].sort_values("date"),
        on="date",
        by="id",
        tolerance=pd.Timedelta(days=89),
        suffixes=("", "_sent"),
    )
    return latest.assign(code=latest.code.fillna(latest.code_sent).fillna(""))


@pytest.mark.long
def test_charity_marts_equal_pandas_sums(tmp_path, real_data):
    directory = real_data.parent / "cases" / "charity"
    if not directory.exists():
        pytest.skip("The simulated charity is not in cases/charity, beside BREAKEVEN_DATA")
    gifts_path, appeals_path = (str(directory / f"{name}.csv.gz") for name in ("gifts", "appeals"))
    shared_keys = {"id": "Constituent ID", "campaign": "Appeal ID"}
    run = run_campaign(
        tmp_path,
        transactions=shared_keys
        | {"file": gifts_path, "date": "Gift Date", "amount": "Gift Amount"},
        contacts=shared_keys | {"file": appeals_path, "date": "Date Mailed", "cost": "Cost"},
        as_of={"audience": "2026-11-10"},
        cost=0.85,
        margin=0.9,
        fiscal_year_start="April",
        models=["cart"],
    )
    names = {"Constituent ID": "id", "Appeal ID": "code", "Gift Type": "type"}
    names |= {"Gift Date": "date", "Date Mailed": "date"}
    gifts, contacts = (
        pd.read_csv(path, dtype=str)
        .rename(columns=names)
        .assign(date=lambda rows: pd.to_datetime(rows.date, format="%d/%m/%Y"))
        for path in (gifts_path, appeals_path)
    )
    contacts["cost"] = contacts.Cost.astype(float)
    gifts["amount"] = gifts["Gift Amount"].str.replace("[£,]", "", regex=True).astype(float)
    gifts["is_recurring"] = gifts.type == "Recurring Gift Pay-Cash"
    gifts = gifts[gifts.is_recurring | gifts.type.isin(["Cash", "Pay-Cash", "Refund"])]
    assert_marts_equal(run, fill_attributed_codes(gifts, contacts), 2019, contacts, 4, 0.9)
    assert list_partial_years(run) == [2018, 2026]
    assert run.query_row("select max(exceptional_amount) as amount from revenue_by_year") == {
        "amount": gifts.amount.max()
    }


def test_cdnow_marts_equal_pandas_sums(cdnow_run, real_data):
    rows = pd.read_csv(real_data / "cdnow.txt", sep=r"\s+", dtype=str)
    gifts = pd.DataFrame(
        {"id": rows.customer_id, "date": pd.to_datetime(rows.date), "code": ""}
    ).assign(amount=rows.dollar_value.astype(float), is_recurring=False)
    assert_marts_equal(cdnow_run, gifts, 1997)
    assert list_partial_years(cdnow_run) == [1998]


def test_marts_of_order_lines_with_refunds_and_no_ids_equal_pandas_sums(log_run):
    lines = pd.DataFrame(build_log_tables()["log"].to_dict(as_series=False))
    gifts = pd.DataFrame({"id": lines.customer, "date": pd.to_datetime(lines.day), "code": ""})
    gifts = gifts.assign(amount=lines.quantity * lines.price, is_recurring=False)
    assert_marts_equal(log_run, gifts[lines.status == "paid"], 2023)


def test_contacts_with_no_recorded_cost_are_counted(programme_run):
    totals = programme_run.query_row(
        "select sum(contacts_without_cost) as contacts, sum(cost) as cost from cohort_value"
    )
    assert totals == {"contacts": build_programme_tables()["appeals"].height, "cost": 0}


def test_run_without_log_has_only_people(money_run):
    for table in ("gifts", "retention", "cohort_value", "revenue_by_year"):
        assert money_run.query_table(f"from {table}").is_empty()
    people = money_run.query_table("from people")
    assert people.height == 3000
    assert (people["name"] == "Donor " + people["id"]).all()
    assert not {"email", "phone"} & set(people.columns)
