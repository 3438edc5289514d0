select * from {{ source('campaign', 'settings') }}  -- noqa: AM04
