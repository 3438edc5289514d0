{{ config(materialized='breakeven_view') }}

with arms as (
    select distinct arm from {{ omit_database(ref('ml_audience_predictions')) }}
)

select
    arms.arm,
    settings.source_code
    || if(count(*) over () > 1, '-' || row_number() over (order by arms.arm), '') as source_code
from arms
cross join {{ omit_database(ref('stg_settings')) }} as settings
