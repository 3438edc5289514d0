from datetime import date, timedelta

import polars as pl
import pytest

from breakeven.errors import InputError
from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import Recipe
from breakeven.runs.attribution import (
    build_attribution_query,
    credit_coded_payments,
    find_appeal_code,
)
from tests.recurring_payments import build_recipe

SEND_DATE = date(2026, 3, 1)
RECIPE = Recipe(words={"missing": ["N/A"], "yes": ["Y"], "no": ["N"]})


@pytest.fixture
def session():
    """A database in which the list is a and b, and b is contacted again 20 days later."""
    with open_sandbox_database(RECIPE) as (session, _):
        session.register("list_members", pl.DataFrame({"id": ["a", "b"], "as_of_date": SEND_DATE}))
        later_contact = {"id": "b", "code": "SUMMER", "contact_date": SEND_DATE + timedelta(20)}
        session.register(
            "later_contacts", pl.DataFrame([later_contact | {"is_other_channel": False}])
        )
        yield session


def register_gifts(session, gifts):
    """Register `gifts`, each an id, a number of days after `SEND_DATE` and a code."""
    rows = [(person, SEND_DATE + timedelta(days), code) for person, days, code in gifts]
    schema = {"id": pl.String, "order_date": pl.Date, "code": pl.String}
    table = pl.DataFrame(rows, schema, orient="row")
    session.register(
        "log_lines", table.with_columns(amount=10, status=pl.lit("used"), is_response=True)
    )


SPRING_GIFTS = [("a", 2, "spring"), ("a", 3, "Spring"), ("b", 4, "SPRING")]


@pytest.mark.parametrize(
    ("gifts", "past_codes", "expected"),
    [
        pytest.param([*SPRING_GIFTS, ("a", 5, "WEB")], [], "SPRING", id="three_to_one"),
        pytest.param([*SPRING_GIFTS, ("a", 5, "WEB")], ["SPRING"], "WEB", id="past_code"),
        pytest.param([*SPRING_GIFTS, ("z", -8, "SPRING"), ("a", 5, "WEB")], [], "WEB", id="old"),
        pytest.param([*SPRING_GIFTS, ("z", -7, "SPRING")], [], "SPRING", id="sent_early"),
        pytest.param([("a", 2, None), ("b", 3, "n/a")], [], "", id="no_codes"),
    ],
)
def test_inferred_code_is_dominant_new_code(session, gifts, past_codes, expected):
    register_gifts(session, gifts)
    assert find_appeal_code(session, RECIPE, SEND_DATE, None, past_codes) == expected


@pytest.mark.parametrize(
    "gifts", [[*SPRING_GIFTS, ("a", 5, "WEB"), ("b", 6, "WEB")], [("a", 22, "SPRING")]]
)
def test_ambiguous_or_late_code_is_input_error(session, gifts):
    register_gifts(session, gifts)
    with pytest.raises(InputError, match="Name it with --code"):
        find_appeal_code(session, RECIPE, SEND_DATE, None, [])


def test_requested_code_is_normalized_and_must_have_gifts(session):
    register_gifts(session, SPRING_GIFTS)
    assert find_appeal_code(session, RECIPE, SEND_DATE, " spring ", []) == "SPRING"
    with pytest.raises(InputError, match="Did you mean 'SPRING'"):
        find_appeal_code(session, RECIPE, SEND_DATE, "sprung", [])


@pytest.mark.parametrize(
    ("gift", "code", "is_attributed"),
    [
        pytest.param(("a", 60, "SPRING"), "SPRING", True, id="coded_after_window"),
        pytest.param(("a", 5, "WEB"), "SPRING", False, id="other_code"),
        pytest.param(("a", 5, "WEB"), None, True, id="codes_ignored"),
        pytest.param(("a", 29, None), "SPRING", True, id="uncoded_in_window"),
        pytest.param(("a", 30, None), "SPRING", False, id="uncoded_after_window"),
        pytest.param(("a", -1, None), "SPRING", False, id="before_send_date"),
        pytest.param(("b", 25, None), "SPRING", False, id="uncoded_after_later_contact"),
        pytest.param(("b", 25, "SPRING"), "SPRING", True, id="coded_after_later_contact"),
        pytest.param(("z", 5, "SPRING"), "SPRING", False, id="not_on_list"),
    ],
)
def test_gift_is_attributed_by_code_or_else_to_latest_contact(session, gift, code, is_attributed):
    register_gifts(session, [gift])
    actual = session.sql(build_attribution_query(RECIPE, code, window_days=30)).pl()
    assert actual["amount"].to_list() == ([10] if is_attributed else [])


def test_first_regular_payment_under_code_is_attributed(session):
    gifts = [("a", 5, "spring"), ("a", 35, "SPRING"), ("b", 5, "DD"), ("z", 5, "SPRING")]
    register_gifts(session, gifts)
    session.execute("""
        create table payments as
        select
            * replace ('regular' as status, false as is_response),
            row_number() over () as __row, '' as order_id, '' as gift_key, '' as line_key
        from log_lines
    """)
    session.unregister("log_lines")
    session.execute("alter table payments rename to log_lines")
    with pytest.raises(InputError, match="Name it with --code"):
        find_appeal_code(session, RECIPE, SEND_DATE, None, [])
    code = find_appeal_code(session, RECIPE, SEND_DATE, "spring", [])
    credit_coded_payments(session, build_recipe(), code, window_days=60)
    actual = session.sql(build_attribution_query(RECIPE, code, window_days=60)).fetchall()
    assert actual == [("a", SEND_DATE + timedelta(5), 10)]
