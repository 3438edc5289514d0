-- As for the AUC, rows are ranked by p_response, and the splits are pooled.
with backtest as (
    select
        model,
        response,
        weight,
        has_responded,
        -- Rounding, far below the curve's resolution, avoids sorting every row of a large history.
        round(ln(greatest(p_response, 1e-12)), 4) as score
    from {{ ref('ml_backtest_scores') }}
),

curves as (
    {{ select_cumulative_totals(
        'backtest', ['model', 'response'], {'responses': 'has_responded::int'}
    ) }}
)

select
    model,
    response,
    contact_share,
    responses / nullif(max(responses) over curve, 0) as true_positive_rate,
    (contacts - responses) / nullif(max(contacts - responses) over curve, 0) as false_positive_rate
from curves
window curve as (partition by model, response)
order by model, response, contact_share
