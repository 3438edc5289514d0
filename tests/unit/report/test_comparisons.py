from breakeven.report.comparisons import (
    KeyFigure,
    compare_with_rule,
    compute_backtest_gain,
    describe_break_even_share,
)
from breakeven.report.results import ResultRow
from tests.unit.report.warehouses import build_results


def test_backtest_gain_is_difference_of_rounded_profits():
    assert compute_backtest_gain(ResultRow(profit=10.6), ResultRow(profit=5.4)) == 6


def test_compare_with_rule_states_gain_and_contact_difference():
    forecast = ResultRow(contacts=80, rule_contacts=100, rule_lead=250)
    sentences, figures = compare_with_rule(build_results(), forecast)
    assert sentences == [
        "Your rule would contact 100. The list is expected to bring $250 more, with 20 fewer "
        "contacts."
    ]
    assert figures == [KeyFigure("Against your rule", "+$250", "with 20 fewer contacts")]


def test_break_even_share_accounts_for_margin():
    sql = "create table reconciliation (run varchar, caused_share double)"
    results = build_results(sql, is_all_revenue=True, margin=0.5)
    assert describe_break_even_share(results, ResultRow(cost=100, amount=1000)) == [
        "The list pays if the contact causes 20% of what its people spend."
    ]
