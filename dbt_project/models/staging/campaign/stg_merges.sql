-- depends_on: {{ ref('stg_inputs') }}
select
    id,
    survivor_id
from {{ to_landed_view('__merges') }}
