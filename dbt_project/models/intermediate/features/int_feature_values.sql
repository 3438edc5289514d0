{% set features = get_rows(ref('int_feature_definitions')) %}
{% set text_kinds = ['text', 'flag'] %}

with labeled as not materialized (
    select
        candidates.*,
        contacts.role = 'history' as __is_history,
        contacts.response_bits as __response_bits,
        contacts.weight as __weight,
        nullif(contacts.actual_amount, 0) as __amount
    from {{ ref('int_candidate_features') }} as candidates
    inner join {{ ref('int_contacts') }} as contacts on candidates.__key = contacts.contact_key
)

{% set batches = [] %}
{% for value_column, typed_features in [
    ('number_value', features | rejectattr('kind', 'in', text_kinds)),
    ('text_value', features | selectattr('kind', 'in', text_kinds)),
] %}
    {% for feature_batch in typed_features | batch(get_column_batch_size() | int) %}
        {% do batches.append((feature_batch, value_column)) %}
    {% endfor %}
{% endfor %}

{% for feature_batch, value_column in batches %}
    select
        position,
        {{ 'fold(feature_value)' if value_column == 'text_value' else 'feature_value' }}
            as {{ value_column }},
        __is_history as is_history,
        __response_bits as response_bits,
        {% for name, condition in [
            ('same_as_amount', 'abs(feature_value - __amount) < 0.005'),
            ('below_amount', 'feature_value < __amount - 0.005'),
            ('near_amount', 'feature_value between __amount + 0.005 and 1.5 * __amount'),
        ] %}
            {{ 'count_if(' ~ condition ~ ')' if value_column == 'number_value' else 0 }}
                as {{ name }},
        {% endfor %}
        count(*) as row_count,
        sum(__weight) as weight
    from (
        select
            __is_history,
            __response_bits,
            __weight,
            __amount,
            -- Grouping by a feature's position takes half as long as by its name.
            unnest({{ feature_batch | map(attribute='position') | list }}) as position,
            unnest([
                {% for feature in feature_batch %}
                    {{ quote_identifier(feature.feature_name) }},
                {% endfor %}
            ]) as feature_value
        from labeled
    ) as unpivoted
    group by all
    union all by name
{% endfor %}
select
    null::int as position,
    null::double as number_value,
    null::varchar as text_value,
    null::boolean as is_history,
    null::bigint as response_bits,
    null::bigint as row_count,
    null::double as weight,
    null::bigint as same_as_amount,
    null::bigint as below_amount,
    null::bigint as near_amount
where false
