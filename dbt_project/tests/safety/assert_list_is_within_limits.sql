select scores.response
from {{ ref('ml_allocations') }} as scores
cross join {{ ref('stg_limits') }} as limits
where scores.is_selected
group by scores.response, limits.budget, limits.max_contacts
having
    bool_or(scores.is_suppressed or scores.is_housemate or scores.is_control)
    or sum(scores.cost) > limits.budget + 1e-6 * count(*)
    or count(*) > limits.max_contacts
