{{ config(materialized='breakeven_view') }}

-- Rounding removes the dependence on summation order.
select
    segments.lifecycle_segment,
    round(coalesce(sum(months.later_each), 0), 4) as later_each,
    round(coalesce(sum(months.later_share), 0), 6) as later_share
from unnest(['new', 'lapsed', 'active']) as segments (lifecycle_segment)
left join {{ omit_database(ref('int_later_values')) }} as months
    on segments.lifecycle_segment = months.lifecycle_segment
group by segments.lifecycle_segment
