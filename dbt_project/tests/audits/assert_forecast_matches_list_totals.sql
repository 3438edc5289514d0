with list_totals as (
    select
        response,
        count(*) filter (where is_selected) as contacts,
        coalesce(sum(expected_profit) filter (where is_selected), 0) as profit
    from {{ ref('scores') }}
    group by response
)

select list_totals.response
from list_totals
left join {{ ref('forecast') }} as forecast on list_totals.response = forecast.response
where
    list_totals.contacts is distinct from forecast.contacts
    or abs(list_totals.profit - forecast.profit) > 0.01
    or forecast.profit not between forecast.profit_low - 0.01 and forecast.profit_high + 0.01
