select
    model,
    response,
    rule,
    rule_sql,
    arm,
    people,
    share,
    response_rate,
    mean_amount,
    expected_value,
    profit
from {{ ref('tree_nodes') }}
where is_leaf
order by model asc, response asc, expected_value desc, position asc
