import pytest

from tests.unit.report.warehouses import build_results

LIST_OF_TEN_SQL = """
    create table forecast as select 'gift' as response, 10 as contacts, 10.0::double as cost;
    create table plan_forecast (campaign varchar, date date);
    create table model_comparison as select 'gift' as response, 'auto' as model,
        true as is_chosen, true as is_scoring, 1 as profit, 0.7 as mean_auc;
    create table ml_allocations as select 'gift' as response, rank, 1.0::double as cost,
        true as is_reachable, rank <= 10 as is_selected, false as is_control
    from range(1, 21) as ranks (rank)"""


def test_results_read_typed_settings_prices_and_limits():
    results = build_results(design="controlled_test", control_arm="none", cost=0.85, budget=500)
    assert results.is_uplift
    assert (results.prices.cost, results.limits.budget) == (0.85, 500)


def test_by_response_stops_at_max_responses():
    results = build_results(responses=list("abcdefgh"))
    assert [response_results.response for response_results in results.by_response] == list("abcdef")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "profit"),
        ({"design": "controlled_test"}, "added profit"),
        ({"has_later_value": True}, "long-run profit"),
        ({"is_all_revenue": True, "window_days": 90}, "90-day revenue less cost"),
        ({"is_all_revenue": True, "design": "controlled_test"}, "added profit"),
    ],
)
def test_label_measure_qualifies_profit(settings, expected):
    assert build_results(**settings).label_measure("profit") == expected


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({}, None),
        ({"budget": 11}, None),
        ({"budget": 10.5}, "budget"),
        ({"max_contacts": 11}, None),
        ({"max_contacts": 10}, "max_contacts"),
    ],
)
def test_binding_limit_is_the_one_that_excludes_the_next_person(limits, expected):
    assert build_results(LIST_OF_TEN_SQL, **limits).binding_limit == expected


def test_results_can_be_read_while_connection_has_unfetched_result():
    assert build_results("select * from range(10)").response == "gift"
