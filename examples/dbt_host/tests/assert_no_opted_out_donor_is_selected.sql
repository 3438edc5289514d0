select scores.id
from {{ ref('breakeven', 'scores') }} as scores
inner join {{ source('crm', 'opted_out') }} as opted_out
    on scores.id = opted_out."Donor ID"::varchar
where scores.is_selected
