select * from {{ source('campaign', 'files') }}  -- noqa: AM04
