{{ config(severity='warn') }}

-- Warns if the top or bottom five deciles differ from their expected value by more than 10% plus
-- three standard errors.
select
    response,
    decile <= 5 as is_top_half
from {{ ref('calibration') }}
group by response, is_top_half
having
    abs(sum(actual_value - expected_value))
    > 0.1 * abs(sum(expected_value)) + 3 * sqrt(sum(standard_error ** 2))
