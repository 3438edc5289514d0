with settings as (
    select * from {{ ref('stg_settings') }}
    where most_per_person is not null
),

past_contacts as (
    select
        contacts.id,
        {{ to_day_number('contacts.contact_date') }} as day_number,
        settings.appeals[-1]['date'] - settings.appeals[1]['date'] + 14 as span_days
    from {{ ref('int_past_contacts') }} as contacts
    cross join settings
    where not contacts.is_control and contacts.other_channel is null
),

rolling_counts as (
    select
        id,
        count(*) over (
            partition by id order by day_number range between span_days preceding and current row
        ) as contacts
    from past_contacts
),

peak_counts as (
    select max(contacts) as contacts from rolling_counts
    group by id
),

-- The 95th percentile of a person's peak contact count in any period as long as the plan.
observed as (
    select quantile_disc(contacts, 0.95) as observed_max_per_person from peak_counts
)

select
    limits.budget,
    limits.max_contacts,
    prices.baseline_share,
    observed.observed_max_per_person,
    coalesce(least(observed.observed_max_per_person, settings.most_per_person), 1)
        as most_per_person
from {{ ref('stg_limits') }} as limits
cross join {{ ref('stg_prices') }} as prices
cross join observed
left join settings on true
