select
    null::varchar as id,
    position,
    reason
from {{ ref('stg_suppression_rules') }}
where false
{% for rule in get_rows(ref('stg_suppression_rules'), 'is_unscored') %}

    union

    select
        unscored.id,
        {{ rule.position }} as position,
        {{ quote_literal(rule.reason) }} as reason
    from ({{ rule['keys'] }}) as unscored (id)
    where unscored.id is not null
{% endfor %}
