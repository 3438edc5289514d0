{{ config(materialized='breakeven_view', tags='transient') }}

select null::integer as table_index
where false
{% for call in list_campaign_relations() %}
    union all by name
    select
        {{ loop.index0 }} as table_index,
        __table_row as table_{{ loop.index0 }}
    from (select * from {{ resolve_relation_call(call) }}) as __table_row
{% endfor %}
