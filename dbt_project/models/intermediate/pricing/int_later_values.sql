with settings as (
    select * from {{ ref('stg_settings') }}  -- noqa: AM04, RF02
    cross join {{ ref('stg_prices') }}
    where later_days is not null  -- noqa: RF02
),

amounts as (
    select * from {{ ref('int_later_amounts') }}
),

last_year as (
    select
        count(*) / count(distinct past_contacts.id) as contacts,
        avg(past_contacts.cost) as cost
    from {{ ref('int_past_contacts') }} as past_contacts
    cross join settings
    where
        not past_contacts.is_control and past_contacts.other_channel is null
        and past_contacts.contact_date between settings.log_end - 364 and settings.log_end
    having count(*) > 0
),

-- With no contact log, a donor is assumed to be contacted four times a year.
retention_costs as (
    select
        coalesce(
            settings.later_yearly_cost,
            coalesce(last_year.contacts, 4) * coalesce(
                last_year.cost, {{ get_default_cost() }},
                (select avg(contacts.cost) from {{ ref('int_contacts') }} as contacts)
            )
        ) as yearly_cost
    from settings
    left join last_year on true
),

treatment_effects as (
    select
        treated.month,
        treated.amount - controls.amount as amount_uplift,
        treated.response_rate - controls.response_rate as response_uplift,
        treated.variance + controls.variance as variance
    from amounts as treated
    inner join amounts as controls on treated.month = controls.month
    where treated.kind = 'treated' and controls.kind = 'control'
),

increments as (
    select
        cohorts.kind as lifecycle_segment,
        cohorts.month,
        cohorts.amount - coalesce(dormant.amount, 0) as amount,
        cohorts.first_amount,
        cohorts.slope,
        retention_costs.yearly_cost
    from amounts as cohorts
    cross join retention_costs
    left join amounts as dormant
        on cohorts.kind = 'lapsed' and dormant.kind = 'dormant' and cohorts.month = dormant.month
    where cohorts.kind = 'new' or dormant.month is not null
    union all
    select
        'active' as lifecycle_segment,
        month,
        amount_uplift / response_uplift as amount,
        0 as first_amount,
        0 as slope,
        0 as yearly_cost
    from treatment_effects
    where response_uplift > 0
    -- Three standard errors, since one person's months are not independent.
    qualify sum(amount_uplift) over () > 3 * sqrt(sum(variance) over ())
)

select
    increments.lifecycle_segment,
    increments.month,
    increments.yearly_cost,
    (1 + settings.later_discount) ** (-increments.month / 12) as discount,
    discount * (settings.margin * increments.amount - increments.yearly_cost / 12) as mean_value,
    discount * settings.margin * increments.slope as later_share,
    mean_value - later_share * increments.first_amount as later_each
from increments
cross join settings
-- A segment that does not repay its retention cost need not be retained, so it has no rows.
qualify sum(mean_value) over (partition by increments.lifecycle_segment) > 0
order by increments.lifecycle_segment, increments.month
