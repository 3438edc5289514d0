-- An order belongs to the windows that start on a range of days. So each total is a running sum of
-- its changes at the ends of those ranges, which takes one pass whatever the window's length.
with settings as (
    select
        *,
        {{ get_cutoff_date() }} - window_days as last_date
    from {{ ref('stg_settings') }}
    where is_window_revenue and not has_contacts
),

people as (
    select
        id,
        min(order_date) as first_date
    from {{ ref('int_orders') }}
    where exists (select 1 from settings) and {{ is_scorable('id') }}
    group by id
),

orders as (
    select
        people.id,
        people.first_date,
        all_orders.order_date,
        sum(all_orders.response_amount) as amount
    from {{ ref('int_orders') }} as all_orders
    inner join people on all_orders.id = people.id
    where all_orders.response_amount is not null
    group by all
),

-- An order counts in the windows that start after `after_date`, up to its own date. It counts a
-- responder only in those that start after the person's previous purchase too.
ranges as (
    select
        orders.order_date,
        orders.amount,
        populations.is_known,
        greatest(
            orders.order_date - settings.window_days,
            if(populations.is_known, orders.first_date, null)
        ) as after_date,
        max(if(orders.amount > 0, orders.order_date, null)) over (
            partition by orders.id, populations.is_known order by orders.order_date
            rows between unbounded preceding and 1 preceding
        ) as previous_date
    from orders
    cross join settings
    cross join (values (false), (true)) as populations (is_known)
),

changes as (
    select
        is_known,
        unnest([after_date, greatest(after_date, previous_date), order_date]) + 1 as as_of_date,
        unnest([0, 1, -1]) * (amount > 0)::int as responders,
        unnest([1, 0, -1]) * amount as revenue,
        unnest([1, 0, -1]) * round(amount::double ** 2)::hugeint as square
    from ranges
    union all by name
    select
        first_date + 1 as as_of_date,
        1 as new_people
    from people
    union all by name
    select unnest(generate_series(log_start, log_end + 1, interval 1 day))::date as as_of_date
    from settings
),

totals as (
    select
        as_of_date,
        {% for prefix, condition in (('', 'not is_known'), ('known_', 'is_known')) %}
            {% for name in ('responders', 'revenue', 'square') %}
                sum(coalesce(sum({{ name }}) filter (where {{ condition }}), 0))
                    over (order by as_of_date)
                ::double as {{ prefix }}{{ name }},
            {% endfor %}
        {% endfor %}
        coalesce(sum(new_people), 0)::bigint as new_people
    from changes
    group by as_of_date
)

select
    totals.*,
    totals.as_of_date <= settings.last_date as is_complete
from totals
cross join settings
where totals.as_of_date between settings.log_start and settings.log_end + 1
