-- depends_on: {{ ref('stg_transactions') }}
{% set recipe = get_recipe() %}
{% set log = recipe.log %}

with transactions as materialized (
    select * from {{ ref('int_transactions') }}
),

{% if log %}
    {% set id_column = quote_identifier(log.id_column) %}
    {% set typed = ref('stg_transactions') %}
    anonymous_rows as (
        select typed.* replace (coalesce(typed.{{ id_column }}, '') as {{ id_column }})
        from {{ fill_down_gift_columns(log, typed) if log.filled_columns else typed }} as typed
        semi join transactions
            on typed.__row = transactions.__row and transactions.status in ('no id', 'shared id')
    ),
{% endif %}

-- A missing or shared id hides a row's other statuses, so those rows are classified again, without
-- the rules that need one person's history.
anonymous_transactions as (
    {% if log %}
        {{ classify_transactions(dict(
            log,
            rules=log.rules | rejectattr('status', 'eq', 'shared id') | list,
            where_sql='true',
            recipient_column=none,
            exceptional_above=none,
            finds_rhythm=false,
            matches_returned_payments=false
        ), 'anonymous_rows') }}
    {% else %}
        select * from transactions
    {% endif %}
),

all_transactions as (
    select * from transactions
    union all by name
    select * exclude (id) from anonymous_transactions
),

counted as (
    select
        id,
        order_date,
        amount,
        is_response,
        status,
        {{ normalize_campaign_code('code', recipe.words or {'missing': ['']}) }} as code
    from all_transactions
    where status in ('used', 'regular', 'exceptional')
),

attributed as (
    select * from {{ ref('int_attributed_transactions') }}
    where not is_coded
)

select
    counted.id,
    counted.order_date as gift_date,
    {{ get_fiscal_year_start('counted.order_date') }} as fiscal_year_start,
    counted.amount,
    coalesce(nullif(counted.code, ''), if(counted.is_response, nullif(attributed.code, ''), null))
        as campaign_code,
    not counted.is_response as is_recurring,
    counted.status = 'exceptional' as is_exceptional
from counted
cross join {{ ref('stg_settings') }} as settings
left join attributed on counted.id = attributed.id and counted.order_date = attributed.order_date
