{{ config(post_hook='alter table {{ this }} add primary key (donor_id)') }}

select
    id::bigint as donor_id,
    expected_profit
from {{ ref('breakeven', 'scores') }}
where is_selected
