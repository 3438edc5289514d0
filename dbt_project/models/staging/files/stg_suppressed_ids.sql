-- depends_on: {{ ref('stg_inputs') }}
-- The row numbers of each further file are offset by a billion.
select
    id,
    __row // 1000000000 as file_index,
    __row % 1000000000 = 0 as is_header
from {{ to_landed_view('suppress') }}
