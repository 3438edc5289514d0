with contacts as (
    {{ replace_merged_ids(to_landed_view('__sent'), ['id'], ref('stg_merges')) }}
)

-- Merged records of one run are one person, who was contacted if any of them was.
select
    * exclude (has_responded),  -- noqa: AM04
    bool_or(has_responded) over (partition by id, contact_date) as has_responded
from contacts
qualify
    row_number() over (partition by id, contact_date order by is_control, campaign, offer, cost) = 1
