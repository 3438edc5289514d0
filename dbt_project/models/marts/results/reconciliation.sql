with results as (
    select
        *,
        1 as weight,
        not is_control as is_selected,
        {{ compute_profit('amount', 'cost', 'margin') }} as net
    from {{ ref('stg_results') }}
),

contacted as (
    {{ summarize_net_profit('results', ['run', 'response']) }}
),

totals as (
    select
        run,
        response,
        any_value(margin) as margin,
        any_value(is_incremental) as is_incremental,
        any_value(forecast_profit) as forecast_profit,
        any_value(forecast_low) as forecast_low,
        any_value(forecast_high) as forecast_high,
        sum(cost) filter (where is_selected) as cost,
        count(*) filter (where is_selected and has_responded) as responses,
        sum(p_response) filter (where is_selected) as forecast_responses,
        sum(amount) filter (where is_selected) as amount,
        count(*) filter (where is_control) as control_people,
        -- The control group has no code to quote, so the groups are compared on all their gifts.
        avg((has_responded or whole_amount > 0)::int) filter (where is_control)
            as control_response_rate,
        avg(whole_amount) filter (where is_control) as control_mean_amount,
        sum(whole_amount) filter (where is_selected) as whole_amount,
        any_value(is_complete) as is_complete,
        any_value(prompted_share) as prompted_share,
        {% for name in ('projected', 'projected_low', 'projected_high') %}
            any_value({{ name }}_amount) as {{ name }}_amount,
        {% endfor %}
        var_samp(whole_amount) filter (where is_selected) / count(*) filter (where is_selected)
        + var_samp(whole_amount) filter (where is_control) / count(*) filter (where is_control)
            as effect_variance
    from results
    group by run, response
),

profits as (
    select
        totals.*,
        contacted.* exclude (
            contacted.run, contacted.response, contacted.contacts, contacted.profit
        ),
        contacted.contacts::bigint as contacts,
        if(totals.forecast_profit is null, null, contacted.profit) as profit,
        totals.whole_amount - contacted.contacts * totals.control_mean_amount as incremental_amount,
        {{ compute_profit('incremental_amount', 'totals.cost', 'totals.margin') }}
            as incremental_profit,
        {{ get_z90() }} * totals.margin * contacted.contacts * sqrt(totals.effect_variance)
            as half_width
    from totals
    inner join contacted on totals.run = contacted.run and totals.response = contacted.response
)

select
    run,
    response,
    contacts,
    cost,
    responses,
    forecast_responses,
    amount,
    profit,
    forecast_profit,
    forecast_low,
    forecast_high,
    is_incremental,
    control_people,
    control_response_rate,
    control_mean_amount,
    incremental_profit,
    least_net,
    mean_net,
    net_deviation,
    greatest_net,
    percent_of_possible,
    incremental_profit - half_width as incremental_low,
    incremental_profit + half_width as incremental_high,
    {{ compute_profit('projected_amount', 'cost', 'margin') }} as projected_profit,
    {{ compute_profit('projected_low_amount', 'cost', 'margin') }} as projected_low,
    {{ compute_profit('projected_high_amount', 'cost', 'margin') }} as projected_high,
    is_complete,
    incremental_amount / nullif(whole_amount, 0) as caused_share,
    margin * amount * (1 - prompted_share) as unprompted_profit,
    -- What a contact added is itself an estimate, so its error widens the forecast's range.
    case
        when is_complete and is_incremental
            then
                incremental_profit - forecast_profit
                between -sqrt((forecast_low - forecast_profit) ** 2 + half_width ** 2)
                and sqrt((forecast_high - forecast_profit) ** 2 + half_width ** 2)
        when is_complete then profit - unprompted_profit between forecast_low and forecast_high
    end as is_within_forecast
from profits
order by run desc, response asc
