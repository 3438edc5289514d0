import polars as pl
import pytest

from breakeven.datasets import simulate_retailer


@pytest.mark.parametrize(("effect", "ratio"), [("none", 1), ("proportional", 2), ("basket", 2)])
def test_mailed_customers_outspend_the_holdout_by_the_true_ratio(effect, ratio):
    retailer = simulate_retailer(20_000, effect, 4, mailing_count=2, holdout_share=0.5)
    days = (pl.col("Order Date") - pl.col("Mail Date")).dt.total_days()
    orders = retailer.mailings.join(retailer.orders, "Customer ID").filter(days.is_between(0, 29))
    mailed, held_out = (orders.filter(Group=name)["Amount"].sum() for name in ("Mailed", "Holdout"))
    assert mailed / held_out == pytest.approx(ratio, rel=0.1)
    totals = retailer.truth.select("added_revenue", "unprompted_revenue").sum().row(0)
    assert 1 + totals[0] / totals[1] == pytest.approx(ratio)


def test_holdout_shares_are_cycled_over_mailings():
    mailings = simulate_retailer(4000, mailing_count=3, holdout_share=[0, 0.4]).mailings
    shares = mailings.group_by("Mail Date").agg(pl.col("Group").eq("Holdout").mean())
    assert shares.sort("Mail Date")["Group"].to_list() == pytest.approx([0, 0.4, 0], abs=0.03)


def test_unknown_effect_is_rejected():
    with pytest.raises(ValueError, match="effect must be one of none, constant"):
        simulate_retailer(effect="seasonal")
