{# Return `relation` without its database, so that a view works in a renamed warehouse file. #}
{% macro omit_database(relation) -%}
    {{ relation | replace('"' ~ target.database ~ '".', '') }}
{%- endmacro %}

{# Select a row for each response, with the index of its bit in `response_bits`. #}
{% macro select_response_bits() -%}
    select unnest(responses) as response, unnest(range(len(responses))) as response_bit
    from {{ ref('stg_settings') }}
{%- endmacro %}

{# Return the cost of a contact that has none of its own: the campaign's, or the lowest offer's. #}
{% macro get_default_cost() -%}
    coalesce(
        (select cost from {{ omit_database(ref('stg_prices')) }}),
        (select min(cost) from {{ omit_database(ref('int_offer_costs')) }})
    )
{%- endmacro %}

{# Return the quoted name of the user's id column. #}
{% macro get_id_column() -%}
    {%- set id_columns = get_rows(ref('stg_columns'), "'id' in roles", "source <> 'audience', position") -%}
    {{- quote_identifier(id_columns[0].column_name if id_columns else 'id') -}}
{%- endmacro %}

{# Select each contact of the spine with its row of the history or the audience, if any. #}
{% macro join_spine_to_people() -%}
    select
        contacts.contact_key as __key,
        contacts.id as __id,
        contacts.as_of_date as __as_of,
        contacts.role as __role,
        people.* exclude (people.__id, people.__as_of, people.__role)
    from {{ ref('int_contact_spine') }} as contacts
    left join {{ ref('stg_people') }} as people
        on contacts.role = people.__role and contacts.source_row = people.__row
{%- endmacro %}

{#
    Return the name of a campaign that has no unique code: the date `day`, or its month if fewer
    than 200 rows of the same `partition_by` have that date.
#}
{% macro format_campaign_date(day, partition_by) -%}
    left({{ day }}::varchar, if(count(*) over (partition by {{ partition_by }}, {{ day }}) >= 200, 10, 7))
{%- endmacro %}

{# Return the days since the last payment, one-off or regular, of a row of `log_features`. #}
{% macro get_payment_recency() -%}
    least(
        null
        {%- for feature in get_recipe().features or []
            if feature.name in ('log_recency_days', 'log_regular_recency_days') %},
        log_features.{{ feature.name }}
        {%- endfor %}
    )
{%- endmacro %}

{# Return whether a rule or a file suppresses `id`, one of the relation `known_ids`, as deceased. #}
{% macro is_deceased(id, known_ids) -%}
    {%- set suppressed_ids = ref('stg_suppressed_ids') -%}
    coalesce(
        false
        {%- for rule in get_rows(ref('stg_suppression_rules'), 'deceased_ids is not null') %}
        or {{ id }} in ({{ rule.deceased_ids }})
        {%- endfor %}
        {%- for is_deceased_file in get_settings().is_deceased_file %}
        {%- set entries = '(from ' ~ suppressed_ids ~ ' where file_index = ' ~ loop.index0 ~ ')' %}
        {{ 'or ' ~ matches_any_entry(id, entries, known_ids) if is_deceased_file }}
        {%- endfor %},
        false
    )
{%- endmacro %}

{# Return whether the person `id` may be scored, which somebody who objects to profiling may not. #}
{% macro is_scorable(id) -%}
    true
    {%- for rule in get_rows(ref('stg_suppression_rules'), 'is_unscored') %}
        and ({{ id }} in ({{ rule['keys'] }})) is not true
    {%- endfor -%}
{%- endmacro %}
