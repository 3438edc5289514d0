select * from {{ source('campaign', 'columns') }}  -- noqa: AM04
