select unnest(baseline_rows, max_depth := 2) from {{ ref('stg_inputs') }}
