-- depends_on: {{ ref('int_transactions') }}
with terms as (
    select * from {{ ref('int_propensity_terms') }}
),

-- Whole horizons back from the present, so that every window is complete and none overlap.
dates as (
    select
        steps.step::int as horizons_ago,
        terms.as_of_date - (steps.step * terms.horizon_days)::int as as_of_date
    from terms
    cross join range(7) as steps (step)
    where (steps.step + 1) * terms.horizon_days <= terms.log_days
),

people as (
    {{ select_people_in_log(ref('int_orders'), 'dates', none) }}
),

-- More than 400,000 past rows add run time and no accuracy.
sampled as (
    select * from people
    where
        horizons_ago = 0
        or {{ hash_uniform('id || as_of_date') }} < (
            select 4e5 / count(*) from people as past
            where past.horizons_ago > 0
        )
),

gifts as (
    select
        id,
        order_date,
        amount,
        is_regular
    from {{ ref('int_orders') }}
    where amount > 0
    {% if get_recipe().log and get_recipe().log.exceptional_above %}
        -- An exceptional gift is excluded from amount forecasts, but counts in a binary label.
        union all
        select
            id,
            order_date,
            amount,
            false as is_regular
        from {{ ref('int_transactions') }}
        where status = 'exceptional' and exists (select 1 from dates)
    {% endif %}
),

gift_ages as (
    select
        sampled.*,
        gifts.amount,
        gifts.is_regular,
        sampled.as_of_date - gifts.order_date as age
    from sampled
    cross join terms
    inner join gifts
        on sampled.id = gifts.id and gifts.order_date < sampled.as_of_date + terms.horizon_days
    where sampled.horizons_ago > 0 or gifts.order_date < sampled.as_of_date
),

summaries as (
    select
        id,
        as_of_date,
        horizons_ago,
        min(age) filter (where age > 0) as silent_days,
        max(age) = silent_days and count(*) filter (where age > 0 and is_regular) = 0
            as has_single_gift,
        bool_or(is_regular) filter (where age between 1 and 365) as was_regular,
        max(amount) filter (where age between 1 and 365 and not is_regular) as max_amount_before,
        bool_or(age <= 0) as has_gift_after,
        bool_or(age <= 0 and is_regular) as has_regular_after,
        coalesce(max(amount) filter (where age <= 0 and not is_regular), 0) as max_amount_after
    from gift_ages
    group by id, as_of_date, horizons_ago
    having silent_days is not null
)

-- A label is null for those to whom it does not apply.
select
    row_number() over (order by summaries.as_of_date, summaries.id) as contact_key,
    summaries.id,
    summaries.as_of_date,
    summaries.horizons_ago,
    summaries.silent_days,
    if(summaries.silent_days <= 365, not summaries.has_gift_after, null) as lapse,
    if(summaries.has_single_gift, summaries.has_gift_after, null) as second_gift,
    4 * summaries.max_amount_after >= 5 * summaries.max_amount_before as upgrade,
    if(not summaries.was_regular, summaries.has_regular_after, null) as regular,
    summaries.max_amount_after >= terms.major_amount as major
from summaries
cross join terms
where {{ is_scorable('summaries.id') }} and not {{ is_deceased('summaries.id', 'summaries') }}
order by contact_key
