{{ config(materialized='breakeven_view', tags='transient') }}
-- depends_on: {{ ref('stg_transactions') }}
{% set recipe = get_recipe() %}
{% set contacts = '(select * from ' ~ ref('int_contact_log') ~ ' where not is_control)' %}

{% if recipe.log %}
    {{ classify_transactions(recipe.log, ref('stg_transactions'), recipe, contacts) }}
{% else %}
    select
        null::varchar as id,
        null::date as order_date,
        null::varchar as order_id,
        null::varchar as code,
        null::decimal(18, 4) as amount,
        null::varchar as status,
        null::boolean as is_response
    where false
{% endif %}
