-- depends_on: {{ ref('int_log_features') }}
-- depends_on: {{ ref('int_regular_payments') }}
{% set suppressed_ids = ref('stg_suppressed_ids') %}
{% set spine = ref('int_contact_spine') %}
{% set recipe = get_recipe() %}
{% set joins = recipe.joins | selectattr('parent', 'eq', 'history') | list %}
{% set readable_sources = ['audience'] + joins | map(attribute='source') | list %}
{% set columns = get_rows(
    ref('stg_columns'), "list_name is not null or 'household' in roles"
) | selectattr('source', 'in', readable_sources) | list %}
{% set household_columns = [] %}
{% for column in columns if 'household' in column.roles %}
    {% do household_columns.append(column) %}
{% endfor %}
{% set household = normalize_household('details.carried_' ~ household_columns[0].position)
    if household_columns else 'null::text' %}
{# Members of a household share the draws of the control group and of the policy group. #}
{% set draw_unit = "coalesce('household:' || " ~ household ~ ", 'id:' || details.id)" %}

with audience as (
    select * from ({{ join_spine_to_people() }}) as people
    where __role = 'audience'
),

details as (
    select
        __key as contact_key,
        __id as id,
        {% for column in columns %}
            {% set column_name = quote_identifier(column.column_name) %}
            {% for join in joins if join.source == column.source %}
                (
                    select arg_max_null(joined.{{ column_name }}, joined.__row)
                    from {{
                        get_latest_rows(recipe, join.source, to_landed_view(join.source))
                    }} as joined
                    where
                        joined.{{ quote_identifier(join.key_column) }}
                        = audience.{{ quote_identifier(join.root_column) }}
                )
            {% else %}
                {{ column_name }}::varchar
            {% endfor %}
                as carried_{{ column.position }},
        {% endfor %}
        case
            {% for rule in get_rows(ref('stg_suppression_rules')) %}
                when
                    ({{ quote_identifier(rule.match_column) }} in ({{ rule['keys'] }}))
                    is {{ 'not' if rule.is_negated }} true
                    then {{ quote_literal(rule.reason) }}
            {% endfor %}
            {% for name in get_settings().suppression_file_names %}
                when {{ matches_any_entry(
                    '__id',
                    '(from ' ~ suppressed_ids ~ ' where file_index = ' ~ loop.index0 ~ ')',
                    spine
                ) }}
                    then {{ quote_literal(name) }}
            {% endfor %}
            when false then ''
        end as suppression_reason
    from audience
)

select
    details.* exclude (details.id),  -- noqa: AM04
    details.suppression_reason is not null as is_suppressed,
    {{ household }} as household,
    -- This depends only on the id and the seed, not on the budget or the row order.
    {{ hash_uniform("settings.seed || ':' || details.id") }} as random_uniform,
    {{ hash_uniform("settings.seed || ':' || control_draw.draw_key || ':' || " ~ draw_unit) }}
        as control_uniform,
    {{ hash_uniform("'policy:' || " ~ draw_unit) }} as policy_uniform
from details
cross join {{ ref('stg_control_draw') }} as control_draw
cross join {{ ref('stg_settings') }} as settings
