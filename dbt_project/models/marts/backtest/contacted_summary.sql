with backtest as (
    select
        backtest.model,
        backtest.response,
        backtest.is_selected,
        backtest.weight / coalesce(settings.repeats, 1) as weight,
        backtest.actual_profit as net
    from {{ ref('ml_backtest_scores') }} as backtest
    cross join {{ ref('stg_settings') }} as settings
    -- A treatment effect is identified for a group, never for one person.
    where settings.is_money and backtest.arm is null
)

{{ summarize_net_profit('backtest', ['model', 'response']) }}
