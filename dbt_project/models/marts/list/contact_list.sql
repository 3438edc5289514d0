{{ config(materialized='breakeven_view') }}
{% set settings = get_settings() %}

select
    {{ escape_formula('scores.id') }} as id,
    {% if settings.responses and settings.responses | length > 1 %}
        {{ escape_formula('scores.response') }} as response,
    {% endif %}
    scores.rank,
    {% for column in get_rows(ref('stg_columns'), 'list_name is not null') %}
        {{ escape_formula('details.carried_' ~ column.position) }}
            as {{ quote_identifier(column.list_name) }},
    {% endfor %}
    {% if settings.has_offers %}
        {{ escape_formula('scores.arm') }} as arm,
    {% endif %}
    round(scores.p_response, 6) as p_response,
    {% if settings.is_money %}
        round(scores.expected_amount, 4) as expected_amount,
        round(scores.expected_profit, 4) as expected_profit,
    {% endif %}
    {% if settings.has_later_value %}
        round(scores.later_value, 4) as later_value,
    {% endif %}
    {{ escape_formula('scores.reasons') }} as reasons
from {{ omit_database(ref('scores')) }} as scores
inner join {{ omit_database(ref('int_audience_details')) }} as details
    on scores.contact_key = details.contact_key
where scores.is_selected
order by scores.response, scores.rank
