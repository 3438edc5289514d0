-- depends_on: {{ ref('propensities') }}
{{ config(materialized='breakeven_view') }}
{% set settings = get_settings() %}

select
    people.id as {{ get_id_column() }},
    {% if settings.responses and settings.responses | length > 1 %}
        people.response,
    {% endif %}
    people.rank,
    if(
        people.is_reachable,
        ntile(10) over (partition by people.response, people.is_reachable order by people.rank),
        null
    ) as decile,
    round(people.p_response, 6) as p_response,
    {% if settings.is_money %}
        round(people.expected_amount, 2) as expected_amount,
        round(people.expected_profit, 2) as expected_profit,
    {% endif %}
    {% for name in settings.propensities %}
        (
            select round(propensity.chance, 4)
            from {{ omit_database(ref('propensities')) }} as propensity
            where propensity.id = people.id and propensity.name = '{{ name }}'
        ) as p_{{ name }},
    {% endfor %}
    {% if settings.has_offers %}
        if(people.is_selected, people.arm, null) as offer,
    {% endif %}
    people.status,
    coalesce(spine.as_of_date, run.built_on) as date
from {{ omit_database(ref('ml_allocations')) }} as people
inner join {{ omit_database(ref('int_contact_spine')) }} as spine
    on people.contact_key = spine.contact_key
cross join {{ omit_database(ref('run_date')) }} as run
order by people.response, people.rank
