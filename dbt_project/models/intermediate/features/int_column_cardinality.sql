-- depends_on: {{ ref('int_key_problems') }}
{% set recipe = get_recipe() %}
{% set joins = recipe.joins %}

with recursive dates as (
    select
        max(as_of_date) as last_date,
        max(as_of_date) filter (where role = 'history') as last_history_date
    from {{ ref('int_contact_spine') }}
),

{% for join in joins %}
    typed_{{ join.source }} as (
        {{ select_typed_columns(recipe, join.source, to_landed_view(join.source)) }}
    ),
{% endfor %}

-- Only rows before the as-of dates may determine which features exist. A point-in-time join
-- reaches one row of each key.
key_uniqueness as (
    {% for join in joins %}
        {% set key = quote_identifier(join.key_column) %}
        select
            '{{ join.source }}' as source,
            '{{ join.parent }}' as parent,
            {{ 'true' if join.is_point_in_time else 'false' }}
            or count({{ key }}) = count(distinct {{ key }}) as has_unique_keys
        from typed_{{ join.source }}
        {% if join.date_column %}
            where {{ quote_identifier(join.date_column) }} < (select dates.last_date from dates)
        {% endif %}
        union all
    {% endfor %}
    select
        'history' as source,
        null as parent,
        true as has_unique_keys
),

cardinalities as (
    select
        source,
        has_unique_keys as is_one_to_one
    from key_uniqueness
    where parent is null
    union all
    select
        key_uniqueness.source,
        key_uniqueness.has_unique_keys and cardinalities.is_one_to_one as is_one_to_one
    from key_uniqueness
    inner join cardinalities on key_uniqueness.parent = cardinalities.source
),

value_counts as (
    {% for join in joins %}
        {% for column in recipe.columns if column.source == join.source and not column.roles %}
            select
                '{{ join.source }}' as source,
                {{ quote_literal(column.name) }} as column_name,
                fold({{ quote_identifier(column.name) }}::varchar) as category,
                count(*) as row_count,
                {% if column.kind in ('text', 'flag') %}
                    count(distinct {{ quote_identifier(join.key_column) }}) as key_count
                {% else %}
                    0 as key_count
                {% endif %}
            from typed_{{ join.source }}
            where
                '{{ join.source }}' in (
                    select cardinalities.source from cardinalities
                    where not cardinalities.is_one_to_one
                )
                {% if join.date_column %}
                    and {{ quote_identifier(join.date_column) }}
                    < (select dates.last_history_date from dates)
                {% endif %}
            group by all
            union all
        {% endfor %}
    {% endfor %}
    select
        null::varchar as source,
        null::varchar as column_name,
        null::varchar as category,
        0 as row_count,
        0 as key_count
),

categories as (
    select
        source,
        column_name,
        count(*) as distinct_values,
        sum(row_count) as present_rows,
        -- A feature's name and expression quote its category, which must not be one person's.
        arg_min(category, (-row_count, category), 8)
        filter (where row_count >= 20 and key_count >= 10) as common_levels
    from value_counts
    where category is not null
    group by source, column_name
)

select
    columns.position,
    columns.source,
    columns.column_name,
    columns.kind,
    columns.is_kept,
    columns.header_topics,
    cardinalities.is_one_to_one,
    coalesce(categories.common_levels, []) as common_levels,
    (len(columns.roles) = 0 or columns.roles = ['date'])
    and not columns.is_excluded
    and columns.kind <> 'empty'
    -- The sum or mean of a joined row's unique id carries no information.
    and (
        columns.is_kept or not list_contains(columns.header_topics, 'id')
        or coalesce(categories.distinct_values < categories.present_rows, true)
    ) as is_usable
from {{ ref('stg_columns') }} as columns
inner join cardinalities on columns.source = cardinalities.source
left join categories
    on columns.source = categories.source and columns.column_name = categories.column_name
