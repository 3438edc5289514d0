{#
    Select orders: the usable lines of `relation`, summed by person, day and order id. An order
    never spans days, so no later line can affect an earlier as-of date.

    If `exceptional_amount` is given, each exceptional gift counts as that amount, but as no response.

    `active_until` is the last day number on which a regular payment marks a current regular giver.
    That is for a quarterly billing interval at least. It is longer while the next equal payment is
    not overdue, given the interval since the one before, or a year if there was none.
#}
{% macro aggregate_order_lines(relation, exceptional_amount=none) -%}
    {#- Gifts, refunds and regular payments each form a sequence of their own. -#}
    {%- set sequence = 'partition by id, amount > 0 and not is_regular order by order_date, amount' -%}
    {#- BigQuery allows no other order of nulls in an aggregate's window. -#}
    {%- set series = 'partition by id, amount order by day_number nulls first range between' -%}
    {%- set interval_days = 'day_number - max(day_number) over (' ~ series ~ ' unbounded preceding and 1 preceding)' -%}
    {%- set billing_days, grace_days = get_max_billing_interval_days(), 30 -%}
    select
        id,
        order_date,
        amount,
        is_regular,
        response_amount,
        lag(order_date) over ({{ sequence }}) as previous_date,
        lead(order_date) over ({{ sequence }}) as next_date,
        case when is_regular and amount > 0 then greatest(
            day_number + {{ billing_days }},
            least(
                day_number + least(coalesce({{ interval_days }}, 366), 366) + {{ grace_days }},
                coalesce(
                    min(case when is_regular then day_number end) over ({{ series }} 1 following and unbounded following),
                    9999999
                )
            )
        ) end as active_until
    from (
        select
            id,
            order_date,
            {{ to_day_number('order_date') }} as day_number,
            is_regular,
            cast(sum(amount) as decimal(18, 4)) as amount,
            cast(sum(response_amount) as decimal(18, 4)) as response_amount
        from (
            select
                id,
                order_date,
                order_id,
                status = 'regular' as is_regular,
                {%- if exceptional_amount %}
                case when status = 'exceptional' then {{ to_amount_literal(exceptional_amount) }} else amount end as
                {%- endif %} amount,
                case when is_response and status = 'used' then amount end as response_amount
            from {{ relation }}
            where status in ('used', 'regular'{{ ", 'exceptional'" if exceptional_amount }})
        ) as counted
        group by id, order_date, order_id, is_regular
    ) as folded
{%- endmacro %}

{# Return whether a row of `orders` marks a regular giver who is current after the date `log_end`. #}
{% macro is_current_regular_order(orders, log_end) -%}
    {{ orders }}.active_until > {{ to_day_number(log_end) }}
{%- endmacro %}

{# Select each row of `dates` with every id in `orders` or `contacts` before its `as_of_date`. #}
{% macro select_people_in_log(orders, dates, contacts) -%}
    select dates.*, first_orders.id
    from (
        select id, min(order_date) as first_date
        from (
            select id, order_date from {{ orders }}
            {%- if contacts %}
            union all
            select id, contact_date from {{ contacts }} where id is not null
            {%- endif %}
        ) as known
        group by id
    ) as first_orders
    inner join {{ dates }} as dates on first_orders.first_date < dates.as_of_date
{%- endmacro %}

{# Return the first date whose data a forecast cannot use, from `log_end` and `audience_date`. #}
{% macro get_cutoff_date() %}least(log_end + 1, audience_date){% endmacro %}

{# Return whether `day` is in the outcome window of `window_days` that starts on `as_of_date`. #}
{% macro is_in_window(day, as_of_date, window_days) -%}
    ({{ day }} >= {{ as_of_date }} and {{ day }} < {{ as_of_date }} + {{ window_days }})
{%- endmacro %}

{#
    Select the `keys` of each row of `contacts`, with `features` of the `orders` before its
    `as_of_date`.

    A feature aggregates these columns, whose meanings are fixed by the recipe's version:
      units     the order's amount in ten-thousandths, which doubles add up exactly in any order
      gift      the same, unless the order is a refund or zero
      age       days from the order to the date; gift_age, the same for gifts only
      gap       days since the gift before; null for a first gift
      regular   the amount of a regular payment, for which all the others but age are null
      is_active  whether it is a regular payment that marks a current regular giver on the date
      is_last   whether it is the last gift before the date
      days_ahead  days from the date to the order's next anniversary
#}
{% macro aggregate_log_features(features, contacts, orders, keys) -%}
    select
        {{ keys | join(', ') }}
        {%- for feature in features if feature.source == 'transactions' %},
        {{ feature.sql }} as {{ quote_identifier(feature.name) }}
        {%- endfor %}
    from (
        select
            {%- for key in keys %}
            contacts.{{ key }},
            {%- endfor %}
            orders.units,
            orders.gift,
            orders.gap,
            orders.regular,
            orders.active_until >= contacts.today as is_active,
            contacts.today - orders.day_number as age,
            contacts.today - orders.gift_day as gift_age,
            orders.next_gift_day >= contacts.today as is_last,
            365.25e0 * ceil((contacts.today - orders.day_number - 0.5e0) / 365.25e0)
                - (contacts.today - orders.day_number) as days_ahead
        from (
            select dated.*, {{ to_day_number('as_of_date') }} as today from {{ contacts }} as dated
        ) as contacts
        inner join (
            select
                id,
                active_until,
                {{ to_day_number('order_date') }} as day_number,
                {%- set units = 'floor(cast(amount as double) * 1e4 + 0.5e0)' %}
                {%- set if_gift = 'case when amount > 0 and not is_regular then' %}
                case when not is_regular then {{ units }} end as units,
                case when is_regular then {{ units }} end as regular,
                {{ if_gift }} {{ units }} end as gift,
                {{ if_gift }} {{ to_day_number('order_date') }} end as gift_day,
                {{ if_gift }} {{ to_day_number('order_date') }} - {{ to_day_number('previous_date') }} end as gap,
                {{ if_gift }} coalesce({{ to_day_number('next_date') }}, 9999999) end as next_gift_day
            from {{ orders }}
        ) as orders
            on contacts.id = orders.id and orders.day_number < contacts.today
    ) as earlier
    group by {{ keys | join(', ') }}
{%- endmacro %}

{# Return the date `day` as a count of days since 1970-01-01. #}
{% macro to_day_number(day) -%}
    cast(date_diff('day', cast('1970-01-01' as date), {{ day }}) as integer)
{%- endmacro %}
