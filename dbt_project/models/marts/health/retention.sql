-- A first gift in the log makes somebody new only if the log has the whole year before it.
with years as (
    select
        fiscal_year_start,
        is_partial,
        coalesce(not lag(is_partial) over (order by fiscal_year_start), false) as is_new_known
    from {{ ref('revenue_by_year') }}
),

donor_years as (
    select
        fiscal_year_start,
        row_number() over by_donor as year_number,
        year(fiscal_year_start) - year(lag(fiscal_year_start) over by_donor) as gap_years
    from {{ ref('gifts') }}
    where id is not null
    group by id, fiscal_year_start
    having sum(amount) > 0
    window by_donor as (partition by id order by fiscal_year_start)
),

counts as (
    select
        years.*,
        count(donor_years.year_number) as donors,
        count(*) filter (where donor_years.year_number = 1) as first_seen,
        count(*) filter (where donor_years.gap_years = 1) as retained,
        count(*) filter (where donor_years.gap_years = 1 and donor_years.year_number = 2)
            as first_retained,
        count(*) filter (where donor_years.gap_years > 1) as reactivated
    from years
    left join donor_years on years.fiscal_year_start = donor_years.fiscal_year_start
    group by all
),

compared as (
    select
        *,
        lag(donors) over by_year as previous_donors,
        lag(first_seen) over by_year as previous_first_seen,
        lag(is_new_known, 1, false) over by_year as was_new_known,
        sum(first_seen) over by_year - first_seen - previous_donors as dormant,
        if(is_new_known, first_seen, null) as new_donors,
        if(was_new_known, first_retained, null) as second_year_donors
    from counts
    window by_year as (order by fiscal_year_start)
)

select
    fiscal_year_start,
    is_partial,
    donors,
    new_donors,
    second_year_donors,
    if(was_new_known, retained - first_retained, null) as multi_year_donors,
    reactivated as reactivated_donors,
    donors - reactivated - coalesce(new_donors, 0) - if(was_new_known, retained, 0)
        as unclassified_donors,
    if(is_new_known, retained, null) as retained_donors,
    if(is_new_known, previous_donors - retained, null) as lapsed_donors,
    retained_donors / nullif(previous_donors, 0) as retention_rate,
    second_year_donors / nullif(previous_first_seen, 0) as second_year_rate,
    multi_year_donors / nullif(previous_donors - previous_first_seen, 0) as multi_year_rate,
    reactivated / nullif(dormant, 0) as reactivation_rate
from compared
order by fiscal_year_start
