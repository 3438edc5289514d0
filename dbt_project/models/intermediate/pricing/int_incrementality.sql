{{ config(materialized='breakeven_view') }}

select
    case
        when settings.has_control then 'control_group'
        when prices.incrementality is not null then 'stated'
        when estimate.prompted_share is not null then 'estimated'
        else 'assumed'
    end as basis,
    case basis
        when 'stated' then prices.incrementality
        when 'estimated' then estimate.prompted_share
        else 1
    end as prompted_share,
    if(basis = 'estimated', estimate.log_share_sd, 0) as log_share_sd,
    estimate.prompted_share as estimated_share,
    estimate.is_all_revenue
from {{ omit_database(ref('int_prompted_share')) }} as estimate
cross join {{ omit_database(ref('stg_settings')) }} as settings
cross join {{ omit_database(ref('stg_prices')) }} as prices
