"""How often `forecast_warnings` warns of a stable programme: `python -m benchmarks.false_alarms`.

No model is fitted. Each appeal is forecast from the one a year before, which is noisier than the
product's forecast, with an interval that allows only for sampling error.
"""

from datetime import date

import duckdb
import jinja2
import numpy as np
import polars as pl

from benchmarks.campaigns import draw_effect_parameters
from benchmarks.harness import print_table
from breakeven.common.macros import load_macros
from breakeven.common.paths import DBT_PROJECT_DIRECTORY
from breakeven.datasets import Programme, simulate_programme
from breakeven.metrics.estimates import Z90

PROGRAMME_COUNT = 100
_COLLAPSE_SQL, _WARNINGS_SQL = (
    jinja2.Template((DBT_PROJECT_DIRECTORY / "models" / path).read_text()).render(
        vars(load_macros()), ref=str
    )
    for path in ("ml/backtest/ml_response_collapse.sql", "marts/forecast/forecast_warnings.sql")
)
_INPUTS_SQL = f"""
    create table int_orders as select "Gift Date" as order_date from gifts;
    create table stg_settings as select max(order_date) as log_end from int_orders;
    create table int_contacts as
        select 'history' as role, "Appeal" as campaign, "Date Mailed" as as_of_date,
            coalesce("Amount", 0) as amount, ("Amount" is not null)::int as response_bits
        from appeals left join gifts using ("Donor ID", "Appeal");
    create table campaign_backtest as
        with totals as (
            select campaign, min(as_of_date) as sent_on, count(*) as contacts,
                avg(amount) as mean, var_pop(amount) / count(*) as variance
            from int_contacts group by campaign
        )
        select
            later.campaign, later.sent_on, later.contacts,
            later.contacts * later.mean as profit,
            later.contacts * earlier.mean as forecast_profit,
            {Z90} * later.contacts * sqrt(2 * earlier.variance) as half_width,
            forecast_profit - half_width as forecast_low,
            forecast_profit + half_width as forecast_high,
            earlier.mean / nullif(later.mean, 0) - 1 as miss
        from totals as later join totals as earlier
            on later.sent_on = earlier.sent_on + interval 1 year;
    create view ml_backtest_scores as from campaign_backtest;
    create view ml_response_collapse as {_COLLAPSE_SQL};
"""


def list_warning_codes(
    gifts: pl.DataFrame, appeals: pl.DataFrame, audience_date: date
) -> list[str]:
    """Return the codes of `forecast_warnings` for a programme's `gifts` and `appeals`."""
    with duckdb.connect(config={"threads": 1}) as session:
        session.register("gifts", gifts)
        session.register("appeals", appeals)
        session.execute(_INPUTS_SQL)
        session.execute(
            "insert into int_contacts (role, as_of_date) values ('audience', ?)", [audience_date]
        )
        return session.sql(_WARNINGS_SQL).order("priority").pl()["code"].to_list()


def simulate_stable_programme(seed: int, donor_count: int) -> Programme:
    """Return a programme of `donor_count` donors, with a random season, trend and shocks."""
    rng = np.random.default_rng(seed)
    return simulate_programme(
        donor_count,
        int(rng.integers(2, 5)),
        seed=seed,
        peak_month=int(rng.integers(1, 13)),
        **draw_effect_parameters(rng),
    )


def benchmark_false_alarms() -> None:
    rows: list[dict[str, object]] = []
    for donor_count in (1_000, 4_000):
        programmes = (simulate_stable_programme(s, donor_count) for s in range(PROGRAMME_COUNT))
        codes = [list_warning_codes(p.gifts, p.appeals, p.on) for p in programmes]
        rows.append(
            {
                "donors": donor_count,
                "programmes": len(codes),
                "warned": sum(map(bool, codes)),
                "codes": ", ".join(sorted(set().union(*codes))),
            }
        )
    print_table("Warnings on stable simulated programmes", rows)


if __name__ == "__main__":
    benchmark_false_alarms()
