with log_span as (
    select
        log_start,
        -- Days after the log's end are unobserved, and must not count as inactivity.
        {{ get_cutoff_date() }} as as_of_date,
        greatest(as_of_date - log_start, 0) as log_days
    from {{ ref('stg_settings') }}
    where len(propensities) > 0
),

-- The log must hold a test horizon, a training horizon and some history. A year is preferred, since
-- it covers every season.
horizons as (
    select
        *,
        case
            when log_days >= 3 * 365 then 365
            when log_days >= 4 * 182 then 182
            when log_days >= 4 * 91 then 91
            when log_days >= 4 * 30 then 30
        end as horizon_days,
        as_of_date - horizon_days as test_date
    from log_span
),

-- Only gifts before test_date count, so that no later data affects a training label.
quantiles as (
    select
        quantile_disc(orders.amount, 0.01) as p01,
        quantile_disc(orders.amount, 0.5) as p50,
        quantile_disc(orders.amount, 0.99) as p99
    from {{ ref('int_orders') }} as orders
    inner join horizons on orders.order_date < horizons.test_date
    where orders.amount > 0 and not orders.is_regular
)

select
    horizons.as_of_date,
    horizons.log_days,
    horizons.horizon_days,
    horizons.test_date,
    -- A log with no amounts has a few larger orders too: two gifts on one day.
    if(quantiles.p01 < quantiles.p99, greatest(quantiles.p99, 5 * quantiles.p50)::double, null)
        as major_amount
from horizons
cross join quantiles
