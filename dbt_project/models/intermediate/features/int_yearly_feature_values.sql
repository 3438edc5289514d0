-- SQLFluff cannot map the nested loops back to these lines, or see the CTEs that macros read.
-- noqa: disable=LT02,ST03,RF06
{% set recipe = get_recipe() %}
{% set settings = get_settings() %}
{% set id_columns = ['__id'] + get_rows(ref('stg_columns'), "source = 'history' and 'id' in roles")
    | map(attribute='column_name') | list %}

{# A dated table's features grow with its length. A contact log's people are a selection. #}
{% set joins = [] %}
{% set sources = ['transactions'] %}
{% for join in recipe.joins + recipe.made_joins
    if join.root_column in id_columns and join.source != 'past_contacts' %}
    {% do joins.append(join) %}
    {% if join.date_column or join.dated_by or join.parent in sources or settings.has_contacts %}
        {% do sources.append(join.source) %}
    {% endif %}
{% endfor %}
{% set used_positions = get_rows(ref('int_feature_profile'), "used_as = 'value'")
    | map(attribute='position') | list %}
{% set features = get_rows(ref('int_feature_definitions'))
    | selectattr('position', 'in', used_positions if recipe.log else [])
    | selectattr('source', 'in', sources) | list %}
{% set text_kinds = ['text', 'flag'] %}
{% set max_offset_days = 27 %}

-- The features are computed twice in the same way: now, and a year earlier. Both snapshots read an
-- equally long period, of the people who paid in it. docs/methods.md gives the reasons.
with orders as not materialized (
    select * from {{ ref('int_orders') }}
),

-- A log that ends within a month of the campaign was exported in advance, and has lost nothing.
snapshot_dates as (
    select
        median(contacts.as_of_date)::date as send_date,
        if(send_date - settings.log_end between 1 and 31, settings.log_end + 1, send_date)
            as this_year,
        (this_year - interval 1 year)::date as last_year
    from {{ ref('int_contact_spine') }} as contacts
    cross join {{ ref('stg_settings') }} as settings
    where contacts.role = 'audience' and {{ 'true' if features else 'false' }}
    group by settings.log_end
),

sampled_ids as (
    select distinct orders.id
    from orders
    inner join snapshot_dates as dates
        on orders.order_date between dates.last_year - 400 and dates.this_year
    where {{ is_scorable('orders.id') }}
    order by hash(orders.id)
    limit 10000
),

sampled_orders as (
    select orders.* from orders
    semi join sampled_ids on orders.id = sampled_ids.id
),

sampled_transactions as (
    select transactions.* from {{ ref('int_transactions') }} as transactions
    semi join sampled_ids on transactions.id = sampled_ids.id
),

{% for join in recipe.joins %}
    __whole_{{ join.source }} as (
        {{ select_typed_columns(recipe, join.source, to_landed_view(join.source)) }}
    ),
{% endfor %}

-- A table starts at its first percentile of dates, so that a stray early row does not lengthen it.
start_dates as (
    select
        'transactions' as source,
        quantile_disc(order_date, 0.01) as start_date
    from orders
    {% for join in recipe.joins if join in joins and join.date_column %}
        union all
        select
            {{ quote_literal(join.source) }} as source,
            quantile_disc({{ quote_identifier(join.date_column) }}, 0.01) as start_date
        from __whole_{{ join.source }}
    {% endfor %}
),

lookbacks as (
    select
        start_dates.source,
        least(365, dates.last_year - {{ max_offset_days }} - start_dates.start_date)::int
            as day_count
    from start_dates
    cross join snapshot_dates as dates
),

{% for year in ['this_year', 'last_year'] %}
    {{ year }}_features as (
        -- People's dates are spread over four weeks, so an appeal or a payment run that moves by a
        -- few days moves few people to another bin.
        with periods as (
            select
                sampled_ids.id,
                dates.{{ year }} - (hash(sampled_ids.id) % {{ max_offset_days + 1 }})::int
                    as as_of_date,
                as_of_date - lookbacks.day_count as start_date
            from sampled_ids
            cross join snapshot_dates as dates
            inner join lookbacks on lookbacks.source = 'transactions'
        ),

        period_orders as (
            select
                orders.* exclude (orders.previous_date),
                if(orders.previous_date >= periods.start_date, orders.previous_date, null)
                    as previous_date
            from sampled_orders as orders
            inner join periods
                on
                    orders.id = periods.id
                    and orders.order_date between periods.start_date and periods.as_of_date - 1
        ),

        period_transactions as (
            select transactions.* from sampled_transactions as transactions
            inner join periods
                on transactions.id = periods.id and transactions.order_date >= periods.start_date
        ),

        __people as (
            select
                {% for column in id_columns %}
                    periods.id as {{ quote_identifier(column) }},
                {% endfor %}
                periods.as_of_date as __as_of
            from periods
            semi join period_orders on periods.id = period_orders.id
        ),

        {% for join in recipe.joins %}
            __typed_{{ join.source }} as (
                select joined.* from __whole_{{ join.source }} as joined
                {% if join.date_column and not join.is_point_in_time %}
                    inner join lookbacks on lookbacks.source = {{ quote_literal(join.source) }}
                    inner join snapshot_dates as dates
                        on
                            joined.{{ quote_identifier(join.date_column) }}
                            >= dates.{{ year }} - lookbacks.day_count
                {% endif %}
            ),
        {% endfor %}

        {{ build_derived_tables(recipe, ref('int_past_contacts'), 'period_transactions') }}

        __logged as (
            {{ aggregate_log_features(recipe.features, 'periods', 'period_orders', ['id']) }}
        ),

        {{ derive_features(features, joins, ['__id'], true, '__logged', '__own.__id = logged.id') }}

        select
            *,
            {{ year == 'last_year' }} as __is_reference
        from __derived
    ),
{% endfor %}

candidates as (
    select * from this_year_features
    union all
    select * from last_year_features
),

feature_values as (
    select
        candidates.__is_reference as is_reference,
        {{ list_unpivoted_columns(
            features | rejectattr('kind', 'in', text_kinds) | list, 'number_value', 'double'
        ) }}
    from candidates
    union all by name
    select
        candidates.__is_reference as is_reference,
        {{ list_unpivoted_columns(
            features | selectattr('kind', 'in', text_kinds) | list, 'text_value'
        ) }}
    from candidates
),

value_counts as (
    select
        position,
        is_reference,
        number_value,
        fold(text_value) as text_value,
        count(*) as row_count
    from feature_values
    group by all
)

select
    features.position,
    least(log_lookback.day_count, own_lookback.day_count) as lookback_days,
    own_lookback.source is not null as is_dated,
    value_counts.is_reference,
    value_counts.number_value,
    value_counts.text_value,
    value_counts.row_count
from {{ ref('int_feature_definitions') }} as features
inner join lookbacks as log_lookback on log_lookback.source = 'transactions'
left join lookbacks as own_lookback on features.source = own_lookback.source
left join value_counts on features.position = value_counts.position
where features.position in {{ [-1] + features | map(attribute='position') | list }}
