-- With no contact log, each window of the transaction log is a pseudo-campaign to everybody: the
-- latest four windows, and those and the upcoming one in each of the three previous years.
with settings as (
    select * from {{ ref('stg_settings') }}
    where not has_contacts
),

candidates as (
    select
        (
            if(steps.step < 0, settings.audience_date, settings.history_date)
            - (greatest(steps.step, 0) * settings.window_days)::int
            - to_years(offsets.years_ago::int)
        )::date as as_of_date,
        -- The configured date has precedence, and then the upcoming campaign's season.
        row_number() over (
            order by
                (steps.step, offsets.years_ago) <> (0, 0), steps.step >= 0,
                offsets.years_ago, steps.step
        ) as precedence
    from settings
    cross join range(-1, 4) as steps (step)
    cross join range(4) as offsets (years_ago)
    where
        (steps.step, offsets.years_ago) = (0, 0) or (
            as_of_date < settings.history_date
            and as_of_date - settings.window_days
            >= (select min(orders.order_date) from {{ ref('int_orders') }} as orders)
        )
)

select candidates.as_of_date
from candidates
cross join settings
anti join candidates as preferred
    on
        candidates.precedence > preferred.precedence
        and abs(candidates.as_of_date - preferred.as_of_date)
        <= least(settings.window_days, 182) / 2
where candidates.as_of_date is not null
