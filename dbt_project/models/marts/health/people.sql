{% set carried_columns = get_rows(ref('stg_columns'), 'list_name is not null') %}
{% set list_names = carried_columns | map(attribute='list_name') | map('lower') | list %}
{% set taken_names = [
    'id', 'contact_key', 'household', 'suppression_reason', 'recruitment_date',
    'recruitment_source', 'last_gift_date', 'total_amount'
] %}

with gifts as (
    select
        *,
        amount > 0 and sum(amount) over (partition by id, fiscal_year_start) > 0 as is_net_positive
    from {{ ref('gifts') }}
    where id is not null
),

gift_totals as (
    select
        id,
        min(gift_date) filter (where is_net_positive) as recruitment_date,
        -- Of one day's gifts, the largest with a code counts as the first.
        arg_min_null(campaign_code, (gift_date, campaign_code is null, -amount, campaign_code))
        filter (where is_net_positive) as recruitment_source,
        max(gift_date) filter (where is_net_positive) as last_gift_date,
        sum(amount) as total_amount
    from gifts
    group by id
),

audience as (
    select
        spine.id,
        details.*  -- noqa: AM04
    from {{ ref('int_audience_details') }} as details
    inner join {{ ref('int_contact_spine') }} as spine on details.contact_key = spine.contact_key
)

select
    coalesce(audience.id, gift_totals.id) as id,
    audience.contact_key,
    audience.household,
    audience.suppression_reason,
    gift_totals.recruitment_date,
    gift_totals.recruitment_source,
    gift_totals.last_gift_date,
    gift_totals.total_amount{{ ',' if carried_columns }}
{% for column in carried_columns %}
    {% set name = get_unused_name(column.list_name, taken_names, list_names) %}
    {% do taken_names.append(name | lower) %}
    audience.carried_{{ column.position }} as {{ quote_identifier(name) }}{{ ',' if not loop.last }}
{% endfor %}
from audience
full join gift_totals on audience.id = gift_totals.id
