-- The top of the list, with reasons. By default 20 people; for more, --set top=100.
select
    response,
    rank,
    id,
    round(p_response, 4) as p_response,
    round(expected_amount, 2) as expected_amount,
    round(expected_profit, 2) as expected_profit,
    reasons
from scores
where is_selected
qualify
    row_number() over (partition by response order by rank)
    <= coalesce(getvariable('top')::bigint, 20)
order by response, rank
