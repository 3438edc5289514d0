"""The share that contacts cause, on simulated data in which each gift's cause is known."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import PoissonRegressor

from breakeven.datasets.retailer import EFFECT_SHAPES, simulate_retailer
from breakeven.forecasting.prompted_share import compute_share
from tests.gift_timing import build_gift_timing

PERSON_COUNT, GAP_DAYS, MAILING_COUNT = 6000, 56, 10
START_DATE = date(2024, 1, 1)


def simulate_log(response_ratio, recency_days=365, sale_height=0.0, response_codes=("",)):
    """Return gifts, with `is_prompted`, and contacts to those who gave within `recency_days`.

    A contact adds `response_ratio` times a person's unprompted gifts, each under one of
    `response_codes`, where None is the contact's. A sale lifts everybody after each mailing.
    """
    rng = np.random.default_rng(0)
    rate, last_day = rng.gamma(1, 0.3, PERSON_COUNT), np.full(PERSON_COUNT, -9999)
    day_weights = 1 + sale_height * (np.arange(GAP_DAYS) < 14)
    gifts, contacts = [], []
    for period in range(-6, MAILING_COUNT):
        day = period * GAP_DAYS
        is_mailed = (day - last_day <= recency_days) & (period >= 0)
        mailed = pl.Series("id", np.flatnonzero(is_mailed), pl.Int64).to_frame()
        contacts.append(mailed.with_columns(code=pl.lit(f"C{day}"), day=day))
        for is_prompted in (False, True):
            mean = rate * response_ratio * is_mailed if is_prompted else rate
            ids = np.repeat(np.arange(PERSON_COUNT), rng.poisson(mean))
            if is_prompted:
                delays = rng.gamma(2.5, 4, len(ids)).astype(np.int64).clip(max=GAP_DAYS - 1)
                choices = [f"C{day}" if code is None else code for code in response_codes]
            else:
                delays = rng.choice(GAP_DAYS, len(ids), p=day_weights / day_weights.sum())
                choices = [response_codes[-1]]
            np.maximum.at(last_day, ids, day + delays)
            if not len(ids):
                continue
            codes = pl.Series(choices).gather(rng.integers(len(choices), size=len(ids)))
            columns = {"id": ids, "day": day + delays, "code": codes}
            gifts.append(pl.DataFrame(columns).with_columns(is_prompted=is_prompted, amount=10.0))
    to_date = pl.lit(START_DATE) + pl.duration(days="day")
    return (
        pl.concat(gifts).with_columns(order_date=to_date).drop("day"),
        pl.concat(contacts).with_columns(contact_date=to_date).drop("day"),
    )


def estimate_share(gifts, contacts, like_campaigns=()):
    """Return the estimated share, and the true one."""
    timing = build_gift_timing(gifts, contacts)
    true_share = (
        gifts.filter("is_prompted")["amount"].sum() / timing.filter(role="credited")["amount"].sum()
    )
    return compute_share(timing, list(like_campaigns), 90), true_share


@pytest.mark.long
@pytest.mark.parametrize(
    "options",
    [
        {"response_ratio": 0, "recency_days": 60},
        {"response_ratio": 0, "recency_days": 120, "sale_height": 0.6},
        {"response_ratio": 0.4},
        {"response_ratio": 3, "recency_days": 99_999},
    ],
    ids=["selection on recency", "sale at each mailing", "shop", "everybody is mailed"],
)
def test_uncoded_share_is_near_the_truth(options):
    row, true_share = estimate_share(*simulate_log(**options))
    assert row["prompted_share"] == pytest.approx(true_share, abs=0.07)
    assert row["is_all_revenue"] == (true_share < 0.5)


@pytest.mark.long
@pytest.mark.parametrize("web_code", ["", "WEB"])
def test_web_gifts_that_surge_after_a_letter_are_credited(web_code):
    row, true_share = estimate_share(*simulate_log(1.5, response_codes=(None, None, web_code)))
    assert row["prompted_share"] == pytest.approx(true_share, abs=0.07)
    assert (row["prompted_share"] > 1.3) == bool(web_code)


@pytest.mark.long
def test_like_campaigns_set_the_mix_of_coded_and_uncoded_gifts():
    gifts, contacts = simulate_log(1, response_codes=(None, ""))
    is_in_first_period = pl.col("order_date").is_between(START_DATE, START_DATE + timedelta(90))
    gifts = gifts.filter(~is_in_first_period | (pl.col("code") != ""))
    assert estimate_share(gifts, contacts, ["c0"])[0]["prompted_share"] == 1


def test_coded_gifts_count_whole_and_no_gifts_give_no_share():
    contacts = pl.DataFrame({"id": [1], "code": "A", "contact_date": START_DATE})
    gifts = contacts.select("id", "code", order_date=START_DATE + timedelta(5), amount=10.0)
    expected = {"prompted_share": 1, "log_share_sd": 0, "is_all_revenue": False}
    assert compute_share(build_gift_timing(gifts, contacts), [], 90) == expected
    timing = build_gift_timing(gifts.with_columns(id=2), contacts)
    assert compute_share(timing, [], 90) == {"is_all_revenue": False}


def test_one_day_of_follow_up_gives_a_finite_share():
    contacts = pl.DataFrame({"id": [1], "code": "A", "contact_date": START_DATE})
    dates = [START_DATE - timedelta(9), START_DATE]
    gifts = pl.DataFrame({"id": 1, "code": "", "order_date": dates, "amount": 10.0})
    row = compute_share(build_gift_timing(gifts, contacts), [], 90)
    assert 0 < row["prompted_share"] <= 1
    assert row["log_share_sd"] > 0.2


def build_rfm_features(orders, as_of_date):
    age = (pl.lit(as_of_date) - pl.col("order_date")).dt.total_days()
    return (
        orders.filter(age > 0)
        .group_by("id")
        .agg(
            recency=age.min().log(),
            tenure=age.max().log(),
            frequency=pl.len().log(),
            recent_frequency=(age < 365).sum().log1p(),
            mean_amount=pl.col("amount").mean().log(),
        )
    )


def compute_added_profit(retailer):
    """Return what the list adds, without the holdouts and with an RFM regression as the model."""
    orders = retailer.orders.select(
        id="Customer ID", order_date="Order Date", amount="Amount", code=pl.lit("")
    )
    contacts = retailer.mailings.filter(Group="Mailed").select(
        id="Customer ID", code="Campaign", contact_date="Mail Date"
    )
    share = compute_share(build_gift_timing(orders, contacts), [], 90)["prompted_share"]
    tables = []
    for send_date in contacts["contact_date"].unique().sort()[-6::2]:
        window = orders.filter(
            pl.col("order_date").is_between(send_date, send_date + timedelta(59))
        )
        revenue = window.group_by("id").agg(revenue=pl.col("amount").sum())
        features = build_rfm_features(orders, send_date)
        mailed = features.join(contacts.filter(contact_date=send_date), "id", "semi")
        tables.append(mailed.join(revenue, "id", "left").fill_null(0))
    history, audience = pl.concat(tables), build_rfm_features(orders, retailer.on)
    model = PoissonRegressor(alpha=1e-3, solver="newton-cholesky")
    model.fit(history.drop("id", "revenue"), history["revenue"])
    listed = audience.filter(
        share * retailer.margin * model.predict(audience.drop("id")) > retailer.cost
    )
    truth = retailer.truth.join(listed, left_on="Customer ID", right_on="id")
    return truth["added_profit"].sum()


@pytest.mark.long
def test_list_loses_no_money_on_average_over_retailers_with_no_holdouts():
    profits = [
        compute_added_profit(simulate_retailer(effect=effect, seed=100 + seed))
        for seed, effect in enumerate(EFFECT_SHAPES * 2)
    ]
    print(f"Mean {np.mean(profits):.0f}, of {np.round(profits)}")
    assert np.mean(profits) >= 0
