select
    status,
    count(*) as row_count,
    count(distinct id) as people,
    sum(amount) as amount,
    min(order_date) as first_date,
    max(order_date) as last_date,
    max_by({ 'amount': amount, 'id': id, 'day': order_date }, amount, 5)
    filter (where status = 'exceptional') as largest_gifts
from {{ ref('int_transactions') }}
group by status
