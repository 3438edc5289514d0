select * from {{ source('campaign', 'recipe') }}  -- noqa: AM04
