select model
from {{ ref('tree_rules') }}
group by model, response
having abs(sum(share) - 1) > 1e-6
