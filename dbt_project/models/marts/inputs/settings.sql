select *  -- noqa: AM04, RF02
from {{ ref('stg_settings') }}
cross join {{ ref('stg_prices') }}
cross join {{ ref('stg_limits') }}
