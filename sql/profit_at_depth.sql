-- The profit from contacting the best share of people: this audience's forecast, then each model's
-- backtest. By default at 20% and 40%; for another, --set depth=0.25 (to the nearest hundredth).
with curves as (
    select
        comparison.model,
        curve.response,
        curve.contact_share,
        curve.contacts,
        curve.responses,
        if(settings.is_money, curve.result, null) as amount,
        curve.profit,
        'forecast for this audience' as basis
    from forecast_curve as curve
    inner join model_comparison as comparison
        on curve.response = comparison.response and comparison.is_scoring
    cross join settings
    union all
    select
        curve.model,
        curve.response,
        curve.contact_share,
        curve.contacts / basis.campaign_count as contacts,
        curve.cumulative_responses / basis.campaign_count as responses,
        curve.cumulative_amount / basis.campaign_count as amount,
        curve.cumulative_profit / basis.campaign_count as profit,
        basis.basis
    from profit_curves as curve
    cross join ml_backtest_basis as basis
    where curve.is_overall
)

select
    model,
    response,
    contact_share,
    round(contacts)::bigint as contacts,
    round(responses, 1) as responses,
    round(amount, 2) as amount,
    round(profit, 2) as profit,
    basis
from curves
where
    round(100 * contact_share, 1) in (
        round(100 * coalesce(getvariable('depth')::double, 0.2)),
        round(100 * coalesce(getvariable('depth')::double, 0.4))
    )
order by response asc, basis desc, contact_share asc, profit desc
