with totals as (
    select
        backtest.model,
        backtest.response,
        sum(
            backtest.weight * backtest.is_selected::int
            * backtest.actual_profit
        ) / any_value(coalesce(settings.repeats, 1)) as profit
    from {{ ref('ml_backtest_scores') }} as backtest
    cross join {{ ref('settings') }} as settings
    group by backtest.model, backtest.response
)

select totals.model
from totals
left join {{ ref('ml_model_comparison') }} as comparison
    on totals.model = comparison.model and totals.response = comparison.response
where comparison.model is null or abs(totals.profit - comparison.profit) > 0.01
union all
select 'exactly one must be chosen' as model
from {{ ref('ml_model_comparison') }}
having count(distinct model) filter (where is_chosen) <> 1
