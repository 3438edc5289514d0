select unnest(suppression_rules_rows, max_depth := 2) from {{ ref('stg_inputs') }}
