from breakeven.report.unreliable_forecast import describe_unreliable_forecast
from tests.unit.report.warehouses import build_results

TABLES_SQL = """
    create table forecast as select 'gift' as response, 0 as contacts, 8000 as audience;
    create table model_comparison as select
        'gift' as response, 'auto' as model, true as is_chosen, true as is_scoring, 0.0 as profit,
        0.6 as mean_auc;
    create table forecast_warnings as from (values
        ('log_outdated', '{"log_end": "2026-01-31", "lag_days": 1200}', 3),
        ('forecasts_missed',
            '{"miss_count": 2, "test_count": 3, "forecast_profit": 25000, "profit": -5000}', 2)
    ) as warnings (code, parameters, priority)
"""


def test_warning_gives_every_reason_in_order_of_priority():
    assert build_results(TABLES_SQL).warning == (
        "The forecast cannot be relied on: 2 of the last 3 tests on the past missed badly; the log "
        "ends on 2026-01-31, 1,200 days before the campaign."
    )


def test_there_is_no_warning_if_every_check_passes():
    assert build_results(f"{TABLES_SQL} where false").warning is None


def test_empty_list_is_stated_with_the_last_miss_and_is_no_advice():
    miss, listed, *next_steps = describe_unreliable_forecast(build_results(TABLES_SQL))
    assert miss.endswith("forecast to bring $25,000 in profit, and brought -$5,000.")
    assert "the list holds none of the 8,000 people. That number is not advice" in listed
    assert [step.split()[0] for step in next_steps] == ["Export", "Check"]
