select unnest(offer_prices, recursive := true) from {{ ref('stg_prices') }}
