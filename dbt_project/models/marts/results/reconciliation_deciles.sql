with results as (
    select
        *,
        ntile(10) over (partition by run, response, is_control order by rank) as decile
    from {{ ref('stg_results') }}
),

-- The control group is a random part of the list, so its tenths match the list's.
controls as (
    select
        run,
        response,
        decile,
        avg(whole_amount) as mean_amount
    from results
    where is_control
    group by run, response, decile
),

contacted as (
    select
        results.*,
        if(results.is_incremental, results.whole_amount - controls.mean_amount, results.amount)
            as revenue
    from results
    left join controls
        on
            results.run = controls.run
            and results.response = controls.response
            and results.decile = controls.decile
    where not results.is_control
)

select
    run,
    response,
    decile,
    count(*) as contacts,
    count(*) filter (where has_responded) as responses,
    sum(p_response) as forecast_responses,
    sum({{ compute_profit('revenue', 'cost', 'margin') }}) as profit,
    sum(expected_profit) as forecast_profit
from contacted
group by run, response, decile
order by run desc, response asc, decile asc
