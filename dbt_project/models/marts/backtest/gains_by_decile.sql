with curves as (
    select
        *,
        round(100 * contact_share)::int as percent
    from {{ ref('profit_curves') }}
    where is_overall and percent % 10 = 0
)

select
    model,
    response,
    percent // 10 as decile,
    contacts - lag(contacts) over by_depth as people,
    cumulative_responses - lag(cumulative_responses) over by_depth as responses,
    responses / people as response_rate,
    cumulative_result - lag(cumulative_result) over by_depth as result,
    cumulative_amount - lag(cumulative_amount) over by_depth as amount,
    cumulative_profit - lag(cumulative_profit) over by_depth as profit,
    cumulative_profit,
    true_positive_rate as share_of_responses
from curves
window by_depth as (partition by model, response order by percent)
qualify percent > 0
order by model, response, decile
