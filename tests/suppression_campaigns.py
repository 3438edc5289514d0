"""Two simulated campaigns that between them have every kind of suppression rule."""

from datetime import date, timedelta

import polars as pl
from polars.testing import assert_frame_equal

from tests import campaigns

AS_OF = "2024-09-15"
TABLE_NAMES = {
    "donor": "donors",
    "region": "regions",
    "choice": "choices",
    "suppress": "stop",
    "suppress_2": "complaints",
}
SCORE_COLUMNS = ["p_response", "expected_amount", "expected_profit"]
_DONOR_COUNT = 700


def _mark_rows(indices, value, default=None):
    return [value if index in indices else default for index in range(_DONOR_COUNT)]


def build_log_tables():
    """Return a log of gifts, three tables to join, and two lists of ids to suppress."""
    log = campaigns.build_log_tables()["log"].filter(pl.col("quantity") > 0).drop_nulls()
    ids = [f"{index:05}" for index in range(_DONOR_COUNT)]
    gifts = (
        log.unique("invoice", keep="first", maintain_order=True)
        .remove(customer="00011")
        .select("customer", "day", amount="price", kind=pl.lit("Cash"))
    )
    debits = [
        (person, date(2024, 9, 1) - timedelta(30 * month), 5.0, "Debit")
        for person in ids[600:615]
        for month in range(12)
    ]
    first_gifts = [(person, date(2023, 1, 2), 8.5, "Cash") for person in ids]
    added_gifts = pl.DataFrame(debits + first_gifts, gifts.schema, orient="row")
    names = [f"Zoë Ångström {index}" for index in range(_DONOR_COUNT)]
    streets = [f"{index} High St." if index % 97 else None for index in range(_DONOR_COUNT)]
    # The record 11 repeats 10, who is dead, and 13 repeats 12, who is on a list.
    for index in (11, 13):
        names[index], streets[index] = names[index - 1].upper(), f"{index - 1} high st"
    survivors = {20: ids[21], 21: "22.0", 23: ids[24]}
    donors = {
        "customer": ids,
        "Name": names,
        "Street": streets,
        "Status": _mark_rows({10, 20, *range(100, 115)}, "Décédé", "Active"),
        "No Profiling": _mark_rows({110, *range(200, 212)}, "Yes", "No"),
        "Born": _mark_rows(range(300, 312), date(2006, 9, 16), date(1970, 5, 6)),
        "region": _mark_rows(range(400, 420), "E", "N"),
        "Survivor": [survivors.get(index) for index in range(_DONOR_COUNT)],
    }
    choices = [(person, date(2023, 3, 1), "Stop") for person in ids[500:530]]
    choices += [(person, date(2023, 4, 1), "Resume") for person in ids[500:510]]
    choices += [(ids[510], date(2023, 3, 1), "Resume"), (ids[511], date(2023, 2, 1), "Resume")]
    return {
        "gifts": pl.concat([gifts, added_gifts]),
        "donors": pl.DataFrame(donors)[:-5],
        "regions": pl.DataFrame({"code": ["N", "E"], "income": [31, 12]}),
        "choices": pl.DataFrame(choices, ["customer", "day", "Choice"], orient="row"),
        "stop": pl.DataFrame({"customer": ["12", "00051.0", "000-52", "99999"]}),
        "complaints": pl.DataFrame({"ref": [ids[60], ids[100]], "size": [1, 2]}),
    }


def run_log_campaign(directory):
    """Run a campaign with rules on joins, on the log, on duplicates and on merged records."""
    return campaigns.run_campaign(
        directory,
        build_log_tables(),
        transactions={
            **{"file": "gifts.csv", "id": "customer", "date": "day", "amount": "amount"},
            "statuses": {"kind": {"Cash": "count", "Debit": "regular"}},
        },
        as_of={"history": "2024-03-01", "audience": AS_OF, "window": "90 days"},
        cost=1,
        joins=[
            {"name": "donor", "file": "donors.csv", "key": "customer"},
            {"name": "region", "file": "regions.csv", "key": "code", "to": "donor.region"},
            {"name": "choice", "file": "choices.csv", "key": "customer", "date": "day"},
        ],
        consent={
            "Status": {"Décédé": "suppress", "Active": "allow"},
            "No Profiling": {"Yes": "unscored", "No": "allow"},
            "Born": {"(under 18)": "suppress"},
            "Street": {"(blank)": "suppress"},
            "donor.customer": {"(no row)": "suppress"},
            "Choice": {"Stop": "suppress", "Resume": "opt_in"},
            "transactions.customer": {"(regular giver)": "suppress"},
        },
        suppress=[
            "stop.csv",
            {"name": "it's {{ 1 + 1 }}", "file": "complaints.csv", "id": "ref"},
            {"where": "income < 20"},
            {"name": "frequent", "where": "log_frequency > 25"},
        ],
        duplicate_key=["Name", "Street"],
        merged_into="Survivor",
        models=["cart"],
        evaluation={"folds": 2},
    )


def assert_equals_run(run, actual):
    """Assert that `actual` has the people, statuses, reasons and contactable scores of `run`."""
    statuses = run.query_table("select #1 as id, status from crm_scores")
    expected = run.query_table(
        f"select id, {', '.join(SCORE_COLUMNS)}, suppression_reason "
        "from ml_allocations join int_audience_details using (contact_key)"
    ).join(statuses, on="id")
    is_suppressed = pl.col("status") == "suppressed"
    expected = expected.with_columns(
        suppression_status=pl.when(is_suppressed)
        .then(pl.lit("suppressed"))
        .otherwise(pl.lit("contactable"))
    )
    columns = ["id", "suppression_status", "suppression_reason"]
    assert_frame_equal(actual[columns], expected[columns], check_row_order=False)
    is_contactable = pl.col("suppression_status") == "contactable"
    assert_frame_equal(
        actual.filter(is_contactable).select("id", *SCORE_COLUMNS),
        expected.filter(is_contactable).select("id", *SCORE_COLUMNS),
        check_row_order=False,
        rel_tol=0,
        abs_tol=1e-9,
    )
    withheld = actual.remove(is_contactable)
    assert (withheld["p_response"] == 0).all(ignore_nulls=False)
    assert (withheld["expected_profit"] < 0).all(ignore_nulls=False)


def export_log_model(run, *options):
    """Return the result of `export` for the model of `run_log_campaign`."""
    tables = [f"--with={source}={name}" for source, name in TABLE_NAMES.items()]
    arguments = ["export", "out/model.json", "--table", "gifts", "--as-of", AS_OF, *tables]
    return campaigns.run_command(run.directory, *arguments, *options)
