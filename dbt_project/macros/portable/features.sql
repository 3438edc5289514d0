{# Return how many columns one query aggregates. A larger hash table exceeds the CPU cache. #}
{% macro get_column_batch_size() %}40{% endmacro %}

{#
    Select the rows of the query `links`, each with `__latest_date`: the latest date before its
    `__as_of` among the rows of the point-in-time `join` whose key is its `__link`.

    This is an as-of join by one sort, which every engine has. On one day a link sorts before a
    joined row, so it does not see that row. BigQuery's windows sort only with nulls first.
#}
{% macro add_latest_dates(links, join) -%}
    {%- set valid_from = quote_identifier(join.date_column) %}
            select __root, __as_of, __link, __latest_date
            from (
                select
                    __root, __as_of, __link, __is_joined_row,
                    max(case when __is_joined_row = 1 then __as_of end) over (
                        partition by __link order by __as_of nulls first, __is_joined_row nulls first
                        rows between unbounded preceding and current row
                    ) as __latest_date
                from (
                    select __root, __as_of, __link, 0 as __is_joined_row from ({{ links }}) as __links
                    union all
                    select null, {{ valid_from }}, {{ quote_identifier(join.key_column) }}, 1
                    from __typed_{{ join.source }}
                ) as __timeline
            ) as __sorted
            where __is_joined_row = 0
{%- endmacro %}

{#
    Return `relation`, the text rows of the table `source` or, if that is a point-in-time join of
    `recipe`, a subquery of each key's latest row, even if it has expired.
#}
{% macro get_latest_rows(recipe, source, relation) -%}
    {%- for join in recipe.joins if join.source == source and join.is_point_in_time -%}
        (
            select * from {{ relation }}
            qualify row_number() over (
                partition by {{ quote_identifier(join.key_column) }}
                order by
                    {%- for name in (join.date_column, join.valid_to_column) %}
                    {%- for column in recipe.columns if column.source == source and column.name == name %}
                    {{ cast_column(column, recipe.words) }} desc nulls first,
                    {%- endfor %}
                    {%- endfor %}
                    __row desc
            ) = 1
        )
    {%- else -%}
        {{ relation }}
    {%- endfor -%}
{%- endmacro %}

{#
    Return CTEs that end in `__derived`: the `keys` and `features` of each row of `__people`.

    They read the CTEs `__people` (`__id`, `__as_of` and the typed columns) and `__typed_<join>`,
    and `log_relation`, which `log_join_condition` joins to `__own`. Each joined table is aggregated
    to one row for each key and date before it is joined to `__people`, so no join can multiply
    rows. `own_relation` has the rows of `__people` to select, and their `keys`.
#}
{% macro derive_features(features, joins, keys, has_as_of, log_relation, log_join_condition, own_relation='__people') -%}
    {%- for join in joins %}
    {%- set is_direct = join.parent == 'history' %}
    {%- set links %}
            select distinct
                {{ quote_identifier(join.root_column) if is_direct else '__root' }} as __root,
                __as_of,
                {{ quote_identifier(join.parent_column) }} as __link
            from {{ '__people' if is_direct else '__reached_' ~ join.parent }}
    {%- endset %}
    __reached_{{ join.source }} as (
        select links.__root, links.__as_of, joined.*
        from ({{ add_latest_dates(links, join) if join.is_point_in_time else links }}
        ) as links
        inner join __typed_{{ join.source }} as joined
            on links.__link = joined.{{ quote_identifier(join.key_column) }}
            {%- if join.date_column %}
            and joined.{{ quote_identifier(join.date_column) }} < links.__as_of
            {%- endif %}
            {%- if join.is_point_in_time %}
            and joined.{{ quote_identifier(join.date_column) }} = links.__latest_date
            {%- endif %}
            {%- if join.valid_to_column %}
            and coalesce(joined.{{ quote_identifier(join.valid_to_column) }}, links.__as_of) >= links.__as_of
            {%- endif %}
        {%- for date_join in joins if date_join.source == join.dated_by %}
        inner join __typed_{{ date_join.source }} as dating
            on joined.{{ quote_identifier(date_join.parent_column) }} = dating.{{ quote_identifier(date_join.key_column) }}
            and dating.{{ quote_identifier(date_join.date_column) }} < links.__as_of
        {%- endfor %}
    ),

    __summary_{{ join.source }} as (
        select
            __root,
            __as_of as __date
            {%- for feature in features if feature.source == join.source %},
            {{ feature.sql }} as __feature_{{ feature.position }}
            {%- endfor %}
        from __reached_{{ join.source }}
        group by __root, __as_of
    ),
    {% endfor %}

    __own as (
        select
            {{ (keys + ['__id', '__as_of']) | unique | join(', ') }}
            {%- for root_column in joins | map(attribute='root_column') | unique if root_column != '__id' %},
            {{ quote_identifier(root_column) }}
            {%- endfor %}
            {%- for feature in features if feature.source == 'history' %},
            {{ feature.sql }} as __feature_{{ feature.position }}
            {%- endfor %}
        from {{ own_relation }}
    ),

    __derived as (
        select
            {%- for key in keys %}
            __own.{{ key }}{{ ',' if not loop.last }}
            {%- endfor %}
            {%- for feature in features %},
            {%- set value = '__feature_' ~ feature.position %}
            {%- if feature.source == 'transactions' %}
            {%- set value = 'logged.' ~ quote_identifier(feature.column_name or feature.name) %}
            {%- endif %}
            {{ value if feature.otherwise is none else 'coalesce(' ~ value ~ ', ' ~ to_double_literal(feature.otherwise) ~ ')' }}
                as {{ quote_identifier(feature.name or feature.feature_name) }}
            {%- endfor %}
        from __own
        {%- for join in joins %}
        left join __summary_{{ join.source }}
            on __own.{{ quote_identifier(join.root_column) }} = __summary_{{ join.source }}.__root
            {%- if has_as_of %} and __own.__as_of = __summary_{{ join.source }}.__date{% endif %}
        {%- endfor %}
        {%- if features | selectattr('source', 'eq', 'transactions') | list %}
        left join {{ log_relation }} as logged on {{ log_join_condition }}
        {%- endif %}
    )
{%- endmacro %}

{# Return the expression that transforms the feature `name` into the model input `form`. #}
{% macro transform_feature(name, form) -%}
    {%- if form == 'presence' -%}
        case when {{ quote_identifier(name) }} is null then 'no' else 'yes' end
    {%- elif form == 'past' -%}
        case when {{ quote_identifier(name) }} > 0 then {{ quote_identifier(name) }} end
    {%- elif form == 'prefix' -%}
        substring(fold({{ quote_identifier(name) }}), 1, 3)
    {%- else -%}
        {{ quote_identifier(name) }}
    {%- endif -%}
{%- endmacro %}

{#
    Select a saved model's inputs, given a query for each source in `typed_queries`. This is
    `int_orders`, `int_contact_spine`, `int_log_features`, `int_candidate_features` and `features`
    as one statement. The features named in `text_features` are normalized with `fold`.
    `as_of` is the SQL of a date, or none. `screening` holds the CTEs that turn `__people` into
    `__screened_people`, each with a `__status` and a `__reason`.

    `breakeven export` prints this statement, so the aliases here and in the macros that it calls
    are part of the product's output.
#}
{% macro select_model_inputs(recipe, typed_queries, as_of, text_features, screening) -%}
    {%- set as_of_sql = as_of or 'cast(null as date)' -%}
    {%- set keys = ['__id', '__row', '__cost', '__value', '__status', '__reason'] -%}
    {%- set as_of_column = get_role_column(recipe, 'history', 'as_of', '') -%}
    with
    {%- for source, query in typed_queries.items() %}
    __typed_{{ source }} as ({{ query }}),
    {%- endfor %}
    {%- if recipe.contacts %}
    __sent as ({{ select_contact_rows(recipe, '__typed_contacts', '__typed_calendar') }}),
    {%- endif %}
    {%- if recipe.log %}
    __lines as ({{ classify_transactions(recipe.log, '__typed_transactions', recipe, '__sent') }}),
    __orders as ({{ aggregate_order_lines('__lines', recipe.log.exceptional_counts_as) }}),
    {%- endif %}
    {%- if recipe.contacts %}
    __credited as ({{ attribute_transactions('__lines', '__sent', has_campaign_codes(recipe), recipe.contacts.window_days, recipe.words) }}),
    __answered as ({{ join_responses('__sent', '__credited') }}
        {%- for campaign in recipe.contacts.skipped_campaigns %}
        {{ 'where' if loop.first else 'and' }} not (
            sent.code = {{ quote_literal(campaign.code) }}
            and sent.contact_date between cast({{ quote_literal(campaign.first_date) }} as date)
                and cast({{ quote_literal(campaign.last_date) }} as date)
        )
        {%- endfor -%}
    ),
    {%- endif %}
    {{- build_derived_tables(recipe, '__answered', '__lines') }}
    __people as (
        select
            __listed.*,
            {%- for role in ('cost', 'value') %}
            {{ get_role_column(recipe, 'history', role, to_double_literal(none)) }} as __{{ role }},
            {%- endfor %}
            {{ as_of_sql if as_of or not as_of_column else as_of_column }} as __as_of,
        {%- if 'history' in typed_queries %}
            {{ get_role_column(recipe, 'history', 'id', 'cast(__number as varchar)') }} as __id
        from __typed_history as __listed
        {%- else %}
            id as __row,
            id as __id
        from ({{ select_people_in_log('__orders', '(select ' ~ as_of_sql ~ ' as as_of_date)', recipe.contacts and '__sent') }}) as __listed
        {%- endif %}
    ),
    {%- if recipe.log %}
    __dated as (select distinct __id as id, __as_of as as_of_date from __people),
    __logged as ({{ aggregate_log_features(recipe.features, '__dated', '__orders', ['id', 'as_of_date']) }}),
    {%- endif %}
    {{ screening }},
    {{ derive_features(
        recipe.features, recipe.joins + recipe.made_joins, keys, as_of or as_of_column,
        '__logged', '__own.__id = logged.id and __own.__as_of = logged.as_of_date', '__screened_people'
    ) }}
    select
        {{ keys | join(', ') }}
        {%- for feature in recipe.features %},
        {%- set value = transform_feature(feature.name, feature.form) %}
        {{ 'fold(' ~ value ~ ')' if feature.name in text_features else value }} as {{ quote_identifier(feature.name) }}
        {%- endfor %}
    from __derived
{%- endmacro %}
