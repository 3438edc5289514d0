select
    {{ escape_formula('id') }} as id,
    min(rank) as rank
from {{ ref('ml_allocations') }}
where is_control
group by all
order by rank, id
