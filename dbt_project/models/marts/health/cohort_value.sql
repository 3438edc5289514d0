with settings as (
    select * from {{ ref('stg_settings') }}
),

years as (
    select * from {{ ref('retention') }}
),

recruits as (
    select
        id,
        recruitment_date,
        recruitment_source
    from {{ ref('people') }}
    where recruitment_date is not null
),

events as (
    select
        id,
        recruitment_date as event_date,
        1 as donors
    from recruits
    union all by name
    select
        id,
        gift_date as event_date,
        campaign_code,
        amount,
        if(is_exceptional, amount, 0) as exceptional_amount
    from {{ ref('gifts') }}
    where id is not null
    union all by name
    select
        id,
        contact_date as event_date,
        nullif(code, '') as campaign_code,
        1 as contacts,
        (cost is null)::int as contacts_without_cost,
        cost::decimal(18, 6) as cost
    from {{ ref('int_past_contacts') }}
    where not is_control and contact_date <= (select settings.log_end from settings)
),

-- A contact with somebody who has not given yet is a recruitment cost of its own year and code.
assigned as (
    select
        events.*,
        coalesce(recruits.recruitment_date <= events.event_date, false) as is_recruited,
        if(is_recruited, recruits.recruitment_date, events.event_date) as cohort_date,
        if(is_recruited, recruits.recruitment_source, events.campaign_code) as source
    from events
    left join recruits on events.id = recruits.id
),

totals as (
    select
        {{ get_fiscal_year_start('assigned.cohort_date') }} as recruitment_year_start,
        assigned.source,
        {{ get_fiscal_year_start('assigned.event_date') }} as fiscal_year_start,
        sum(assigned.donors) as donors,
        sum(assigned.amount) as amount,
        sum(assigned.exceptional_amount) as exceptional_amount,
        sum(assigned.contacts) as contacts,
        sum(assigned.contacts_without_cost) as contacts_without_cost,
        sum(assigned.cost) as cost
    from assigned
    cross join settings
    group by all
),

cohorts as (
    select
        totals.recruitment_year_start,
        totals.source,
        years.new_donors is not null as is_new_known,
        coalesce(sum(totals.donors), 0)::bigint as donors
    from totals
    inner join years on totals.recruitment_year_start = years.fiscal_year_start
    group by all
),

cohort_years as (
    select
        cohorts.recruitment_year_start,
        cohorts.source,
        years.fiscal_year_start,
        year(years.fiscal_year_start) - year(cohorts.recruitment_year_start)
            as years_since_recruitment,
        years.is_partial,
        cohorts.is_new_known,
        cohorts.donors,
        coalesce(totals.amount, 0) as amount,
        coalesce(totals.exceptional_amount, 0) as exceptional_amount,
        coalesce(totals.contacts, 0)::bigint as contacts,
        coalesce(totals.contacts_without_cost, 0)::bigint as contacts_without_cost,
        coalesce(totals.cost, 0) as cost
    from cohorts
    inner join years on cohorts.recruitment_year_start <= years.fiscal_year_start
    left join totals
        on
            cohorts.recruitment_year_start = totals.recruitment_year_start
            and cohorts.source is not distinct from totals.source
            and years.fiscal_year_start = totals.fiscal_year_start
)

select
    cohort_years.*,  -- noqa: AM04
    {{ compute_profit('cohort_years.amount', 'cohort_years.cost', 'coalesce(prices.margin, 1)') }}
        as net,
    sum(net) over (
        partition by cohort_years.recruitment_year_start, cohort_years.source
        order by cohort_years.fiscal_year_start
    ) as cumulative_net,
    cumulative_net / nullif(cohort_years.donors, 0) as cumulative_net_per_donor
from cohort_years
cross join {{ ref('stg_prices') }} as prices
order by cohort_years.recruitment_year_start, cohort_years.source, cohort_years.fiscal_year_start
