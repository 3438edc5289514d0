with settings as (
    select * from {{ ref('stg_settings') }}
),

score_ranges as (
    select
        model,
        response,
        max(expected_value) - min(expected_value) as score_range
    from {{ ref('ml_backtest_scores') }}
    group by model, response, split
),

-- A constant model's predictions differ between folds, which must not act as a ranking.
constant_models as (
    select
        model,
        response
    from score_ranges
    group by model, response
    having max(score_range) = 0
),

-- Folds are pooled into one curve. Repeats overlap, so each has its own.
backtest as (
    select
        backtest.* exclude (backtest.split, backtest.score),
        if(constant_models.model is null, backtest.score, -coalesce(backtest.cost, 0)) as score,
        if(settings.repeats is null, 'all', backtest.split::varchar) as split,
        if(settings.is_money, backtest.actual_value, null) as amount,
        backtest.actual_profit as net
    from {{ ref('ml_backtest_scores') }} as backtest
    cross join settings
    left join constant_models
        on backtest.model = constant_models.model and backtest.response = constant_models.response
),

by_split as (
    {{ select_cumulative_totals('backtest', ['model', 'response', 'split'], {
        'responses': 'has_responded::int',
        'result': 'actual_value',
        'amount': 'amount',
        'cost': 'cost',
        'profit': 'net',
        'squared_profit': 'weight * net * net',
    }) }}
),

with_mean as (
    select * from by_split
    union all by name
    select
        model,
        response,
        'mean' as split,
        contact_share,
        avg(columns(* exclude (model, response, split, contact_share)))
    from by_split
    where split <> 'all'
    group by all
),

-- The mean of repeats has less variance than one repeat, to the extent that their test sets differ.
with_interval as (
    select
        with_mean.*,
        {{ get_z90() }} * sqrt(greatest(with_mean.squared_profit, 0) * if(
            with_mean.split = 'mean', {{ get_variance_inflation() }} / settings.repeats, 1
        )) as half_width
    from with_mean
    cross join settings
)

select
    model,
    response,
    split,
    split in ('all', 'mean') as is_overall,
    contact_share,
    contacts,
    responses as cumulative_responses,
    result as cumulative_result,
    amount as cumulative_amount,
    cost as cumulative_cost,
    profit as cumulative_profit,
    greatest(profit - half_width, least(profit, -cost)) as profit_low,
    profit + half_width as profit_high,
    amount / nullif(contacts, 0) as mean_amount,
    amount / nullif(last(amount) over whole_curve, 0) as amount_share,
    responses / nullif(last(responses) over whole_curve, 0) as true_positive_rate,
    (contacts - responses) / nullif(last(contacts - responses) over whole_curve, 0)
        as false_positive_rate
from with_interval
window
    whole_curve as (
        partition by model, response, split order by contact_share
        rows between unbounded preceding and unbounded following
    )
order by model, response, split, contact_share
