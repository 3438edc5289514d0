-- depends_on: {{ ref('int_feature_definitions') }}
{% set features = get_rows(ref('int_feature_definitions')) if get_settings().has_offers else [] %}

-- A feature that is constant within each arm describes the offer, not the person.
with arms as (
    select
        [
            {% for feature in features %}
                {% set column = 'candidates.' ~ quote_identifier(feature.feature_name) %}
                min({{ column }}) is not distinct from max({{ column }})
                and count({{ column }}) in (0, count(*)),
            {% endfor %}
        ]::boolean[] as has_one_value
    from {{ ref('int_candidate_features') }} as candidates
    inner join {{ ref('int_contacts') }} as contacts on candidates.__key = contacts.contact_key
    where contacts.arm is not null
    group by contacts.arm
),

unpivoted as (
    select
        unnest({{ features | map(attribute='position') | list }}::int[]) as position,
        unnest(has_one_value) as has_one_value
    from arms
)

select position from unpivoted
group by position
having bool_and(has_one_value)
