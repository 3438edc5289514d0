select * from {{ ref('stg_files') }}  -- noqa: AM04
