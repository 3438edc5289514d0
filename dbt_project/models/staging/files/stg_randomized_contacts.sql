-- depends_on: {{ ref('stg_inputs') }}
select * from {{ to_landed_view('__randomized') }}  -- noqa: AM04
