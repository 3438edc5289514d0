with settings as (
    select * from {{ ref('stg_settings') }}
),

gifts as (
    select * from {{ ref('gifts') }}
),

years as (
    select
        unnest(generate_series(
            {{ get_fiscal_year_start('settings.log_start') }}, settings.log_end, interval 1 year
        ))::date as fiscal_year_start
    from settings
),

-- A log that has no gift at weekends may also have none on a year's first or last days.
idle_days as (
    select
        fiscal_year_start,
        gift_date - lag(gift_date) over (partition by fiscal_year_start order by gift_date) - 1
            as day_count
    from gifts
    group by fiscal_year_start, gift_date
),

tolerances as (
    select
        fiscal_year_start,
        least(coalesce(max(day_count), 0), 7)::int as day_count
    from idle_days
    group by fiscal_year_start
),

totals as (
    select
        fiscal_year_start,
        min(gift_date) as first_gift_date,
        max(gift_date) as last_gift_date,
        sum(amount) as amount,
        sum(amount) filter (where is_recurring) as recurring_amount,
        sum(amount) filter (where is_exceptional) as exceptional_amount,
        sum(amount) filter (where id is null) as anonymous_amount,
        sum(amount) filter (where amount < 0) as refund_amount,
        count(distinct id) filter (where amount > 0 and not is_recurring) as one_off_payers,
        count(distinct id) filter (where amount > 0 and is_recurring) as recurring_payers
    from gifts
    group by fiscal_year_start
),

all_years as (
    select fiscal_year_start from years
    union
    select fiscal_year_start from totals
)

select
    all_years.fiscal_year_start,
    all_years.fiscal_year_start + coalesce(tolerances.day_count, 0) < settings.log_start
    or (all_years.fiscal_year_start + interval 1 year)::date - 1 - coalesce(tolerances.day_count, 0)
    > settings.log_end as is_partial,
    totals.first_gift_date,
    totals.last_gift_date,
    coalesce(totals.amount, 0) as amount,
    coalesce(totals.amount, 0) - coalesce(totals.recurring_amount, 0) as one_off_amount,
    coalesce(totals.recurring_amount, 0) as recurring_amount,
    coalesce(totals.exceptional_amount, 0) as exceptional_amount,
    coalesce(totals.anonymous_amount, 0) as anonymous_amount,
    coalesce(totals.refund_amount, 0) as refund_amount,
    coalesce(totals.one_off_payers, 0) as one_off_payers,
    coalesce(totals.recurring_payers, 0) as recurring_payers
from all_years
cross join settings
left join totals on all_years.fiscal_year_start = totals.fiscal_year_start
left join tolerances on all_years.fiscal_year_start = tolerances.fiscal_year_start
order by all_years.fiscal_year_start
