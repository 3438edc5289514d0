{{ config(materialized='breakeven_view') }}
{% set settings = get_settings() %}
{% set reserved_names = ['offer', 'source_code', 'ask_1', 'ask_2', 'ask_3'] %}

with selected as (
    select distinct
        id,
        contact_key,
        arm
    from {{ omit_database(ref('ml_allocations')) }}
    where is_selected
)

-- Rows keep the audience's order, since rank order would disclose who gives most.
select
    selected.id as {{ get_id_column() }},
    {% for column in get_rows(ref('stg_columns'), 'list_name is not null') %}
        {% set suffix = '_carried' if column.list_name | lower in reserved_names else '' %}
        details.carried_{{ column.position }} as {{ quote_identifier(column.list_name ~ suffix) }},
    {% endfor %}
    {% if settings.has_offers %}
        selected.arm as offer,
    {% endif %}
    {% for ask_number in (1, 2, 3) if settings.has_asks %}
        asks.ask_{{ ask_number }},
    {% endfor %}
    codes.source_code
from selected
inner join {{ omit_database(ref('int_audience_details')) }} as details
    on selected.contact_key = details.contact_key
inner join {{ omit_database(ref('source_codes')) }} as codes
    on selected.arm is not distinct from codes.arm
left join {{ omit_database(ref('asks')) }} as asks on selected.contact_key = asks.contact_key
order by selected.contact_key
