-- depends_on: {{ ref('int_log_features') }}
{% set month_days = 365.25 / 12 %}

with settings as (
    select * from {{ ref('stg_settings') }}
    where later_days is not null
),

orders as (
    select * from {{ ref('int_orders') }}
    where exists (select 1 from settings)
),

-- Regular payments are in the sequence too, so that nobody who makes them is new or lapsed.
payments as (
    select
        id,
        order_date,
        amount,
        is_regular,
        lag(order_date) over by_date as previous_date,
        lead(order_date) over by_date as next_date
    from orders
    where amount > 0
    window by_date as (partition by id order by order_date, is_regular, amount)
),

gifts as (
    select * from payments
    where not is_regular
),

history as (
    select
        contacts.*,
        {{ choose_by_segment(get_payment_recency(), "'new'", "'lapsed'", "'active'") }}
            as lifecycle_segment
    from {{ ref('int_modeled_contacts') }} as contacts
    cross join settings
    left join {{ ref('int_log_features') }} as log_features
        on contacts.contact_key = log_features.contact_key
    where contacts.role = 'history'
),

-- The cohorts, by descending similarity to the audience: the history's own responders (2); anybody
-- acquired or reactivated (1); and those who may only appear new because the log had just begun
-- (0). The dormant cohort is the baseline: what lapsed donors give without reactivation.
cohorts as (
    select
        history.id,
        history.lifecycle_segment as kind,
        2 as similarity,
        coalesce(min(gifts.order_date), history.as_of_date) as start_date,
        coalesce(history.actual_amount, 1) as first_amount
    from history
    cross join settings
    left join gifts
        on
            history.id = gifts.id
            and {{ is_in_window('gifts.order_date', 'history.as_of_date', 'settings.window_days') }}
    where history.response_bits > 0 and history.lifecycle_segment <> 'active'
    group by history.id, history.lifecycle_segment, history.as_of_date, history.actual_amount
    union all by name
    select
        gifts.id,
        {{ choose_by_segment(
            'gifts.order_date - gifts.previous_date', "'new'", "'lapsed'", 'null'
        ) }} as kind,
        (gifts.order_date > settings.log_start + 365)::int as similarity,
        gifts.order_date as start_date,
        if(settings.has_amounts, gifts.amount::double, 1) as first_amount
    from gifts
    cross join settings
    union all by name
    select
        id,
        'dormant' as kind,
        0 as similarity,
        order_date + {{ get_lapse_days() }} as start_date
    from payments
    where coalesce(next_date - order_date > {{ get_lapse_days() }}, true)
    union all by name
    select
        history.id,
        if(history.is_control_arm, 'control', 'treated') as kind,
        0 as similarity,
        history.as_of_date + settings.window_days as start_date,
        history.response_bits as responses
    from history
    cross join settings
    where history.lifecycle_segment = 'active' and settings.has_control
),

-- More than 50,000 rows in a cohort add run time and no accuracy.
sampled as (
    select * from cohorts
    where kind is not null
    qualify row_number() over (partition by kind, similarity order by hash(id, start_date)) <= 50000
),

-- Two contacts can have the same start.
start_dates as (
    select distinct
        id,
        start_date
    from sampled
),

monthly_totals as (
    select
        start_dates.*,
        ceil((orders.order_date - start_dates.start_date) / {{ month_days }}) as month,
        sum(orders.amount)::double as amount
    from start_dates
    inner join orders on start_dates.id = orders.id and start_dates.start_date < orders.order_date
    group by all
),

-- Right censoring: each month counts only the people whom the log observes for that long.
observed as (
    select
        sampled.*,
        months.month,
        coalesce(monthly_totals.amount, 0) as amount
    from sampled
    cross join settings
    inner join range(1, 121) as months (month)
        on months.month <= least(
            round(settings.later_days / {{ month_days }}),
            (settings.log_end - sampled.start_date) / {{ month_days }}
        )
    left join monthly_totals
        on
            sampled.id = monthly_totals.id
            and sampled.start_date = monthly_totals.start_date
            and months.month = monthly_totals.month
)

select
    observed.kind,
    observed.month,
    favg(observed.amount) as amount,
    var_pop(observed.amount) / count(*) as variance,
    avg(observed.responses) as response_rate,
    favg(observed.first_amount) as first_amount,
    -- The slope on first_amount, with its logarithm as the instrument, for robustness to outliers.
    if(
        var_pop(observed.first_amount) > 1e-9,
        covar_pop(observed.amount, ln(observed.first_amount))
        / covar_pop(observed.first_amount, ln(observed.first_amount)), 0
    ) as slope
from observed
inner join range(3) as tiers (similarity)
    on observed.similarity = tiers.similarity or (observed.similarity, tiers.similarity) = (1, 0)
group by observed.kind, observed.month, tiers.similarity
having count(*) >= if(tiers.similarity > 0, 100, 30)
qualify tiers.similarity = max(tiers.similarity) over (partition by observed.kind, observed.month)
