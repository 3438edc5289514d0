select distinct
    transactions.id,
    transactions.amount
from {{ ref('int_transactions') }} as transactions
inner join {{ ref('int_orders') }} as orders
    on transactions.id = orders.id and transactions.order_date = orders.order_date
cross join {{ ref('stg_settings') }} as settings
where
    transactions.status = 'regular'
    and transactions.amount > 0
    and {{ is_current_regular_order('orders', 'settings.log_end') }}
