{#
    The reasons not to rely on the forecast. A stable simulated programme rarely meets one: see
    `benchmarks/false_alarms.py`.
#}
{% set max_log_lag_days = 90 %}
{% set recent_test_count, min_list_size = 3, 30 %}
{% set max_miss_factor, max_latest_shortfall_factor = 1.5, 2 %}

with settings as (
    select * from {{ ref('stg_settings') }}
),

contacts as (
    select * from {{ ref('int_contacts') }}
),

-- A log with long pauses, such as that of one appeal a year, is up to date during a pause.
pauses as (
    select order_date - lag(order_date) over (order by order_date) as pause_days
    from {{ ref('int_orders') }}
    where
        order_date between (select settings.log_end - 730 from settings)
        and (select settings.log_end from settings)
    group by order_date
),

log_lag as (
    select
        any_value(settings.log_end) as log_end,
        min(contacts.as_of_date) - any_value(settings.log_end) as lag_days
    from contacts
    cross join settings
    where contacts.role = 'audience'
),

tests as (
    select
        *,
        -- `miss` is null if the list brought nothing.
        coalesce(1 + miss, 'infinity'::double) as forecast_ratio,
        profit not between forecast_low and forecast_high as is_outside_interval,
        row_number() over (order by sent_on desc, campaign desc) as recency
    from {{ ref('campaign_backtest') }}
    where contacts >= {{ min_list_size }}
    qualify recency <= {{ recent_test_count }}
),

misses as (
    select * from tests
    where is_outside_interval and abs(ln(forecast_ratio)) > ln({{ max_miss_factor }})
)

select
    'response_collapsed' as code,
    to_json({
        'campaign_count': campaign_count,
        'response_rate': response_rate,
        'reference_rate': reference_rate
    }) as parameters,
    1 as priority
from {{ ref('ml_response_collapse') }}

union all

select
    if(count(*) = 1, 'latest_forecast_missed', 'forecasts_missed') as code,
    to_json({
        'miss_count': count(*),
        'test_count': (select count(*) from tests),
        'forecast_profit': arg_min(forecast_profit, recency),
        'profit': arg_min(profit, recency)
    }) as parameters,
    2 as priority
from misses
-- One very large gift can double a result, so a single miss counts only if it is a shortfall.
having
    count(*) >= 2 or bool_or(recency = 1 and forecast_ratio > {{ max_latest_shortfall_factor }})

union all

select
    'log_outdated' as code,
    to_json({ 'log_end': log_end, 'lag_days': lag_days }) as parameters,
    3 as priority
from log_lag
where lag_days >= {{ max_log_lag_days }} + (select coalesce(max(pauses.pause_days), 0) from pauses)
