-- Results by decile, highest scores first: the forecast for this audience, then the backtest.
with scoring as (
    select
        model,
        response
    from model_comparison
    where is_scoring
),

deciles as (
    select
        response,
        round(10 * contact_share)::int as decile,
        contacts - lag(contacts) over by_depth as people,
        (responses - lag(responses) over by_depth) / people as response_rate,
        responses / max(responses) over (partition by response) as share_of_responses,
        profit - lag(profit) over by_depth as profit,
        profit as cumulative_profit,
        'forecast for this audience' as basis
    from forecast_curve
    where round(1000 * contact_share) % 100 = 0
    window by_depth as (partition by response order by contact_share)
    qualify decile > 0
    union all
    select
        gains.response,
        gains.decile,
        gains.people / basis.campaign_count as people,
        gains.response_rate,
        gains.share_of_responses,
        gains.profit / basis.campaign_count as profit,
        gains.cumulative_profit / basis.campaign_count as cumulative_profit,
        basis.basis
    from gains_by_decile as gains
    semi join scoring on gains.model = scoring.model and gains.response = scoring.response
    cross join ml_backtest_basis as basis
)

select
    response,
    decile,
    round(people)::bigint as people,
    round(response_rate, 4) as response_rate,
    round(share_of_responses, 3) as share_of_responses,
    round(profit, 2) as profit,
    round(cumulative_profit, 2) as cumulative_profit,
    basis
from deciles
order by response asc, basis desc, decile asc
