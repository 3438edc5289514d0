with bits as (
    {{ select_response_bits() }}
),

-- A point-in-time table is not exempt: if its rows were overwritten, a missing row leaks too.
dated_joins as (
    {% for join in get_recipe().joins | rejectattr('is_point_in_time')
        if join.date_column or join.dated_by %}
        select
            '{{ join.source }}' as source,
            {{ quote_literal(join.date_column) }}::varchar as date_column
        union all
    {% endfor %}
    select
        null::varchar as source,
        null::varchar as date_column
),

features as (
    select
        definitions.*,
        dated_joins.source is not null as is_dated,
        -- These features depend only on which rows precede the as-of date, so they cannot leak.
        definitions.derivation = 'log'
        or (is_dated and definitions.derivation in ('matched', 'count'))
        or coalesce(definitions.column_name = dated_joins.date_column, false) as is_exempt
    from {{ ref('int_feature_definitions') }} as definitions
    left join dated_joins on definitions.source = dated_joins.source
),

history_counts as (
    select * from {{ ref('int_feature_values') }}
    where is_history
),

-- People with no earlier row in a dated join are subtracted from its features' null values.
value_counts as (
    select * from history_counts
    union all by name
    select
        features.position,
        unmatched.response_bits,
        -unmatched.row_count as row_count
    from history_counts as unmatched
    inner join features as match_flags on unmatched.position = match_flags.position
    inner join features on match_flags.source = features.source
    where match_flags.is_dated and match_flags.derivation = 'matched' and unmatched.number_value = 0
)

select
    features.position,
    features.derivation,
    bits.response_bit,
    value_counts.number_value,
    value_counts.text_value,
    sum(
        value_counts.row_count * (value_counts.response_bits >> bits.response_bit & 1)
    )::bigint as responders,
    sum(value_counts.row_count)::bigint - responders as non_responders,
    sum(value_counts.same_as_amount)::bigint as same_as_amount,
    sum(value_counts.below_amount)::bigint as below_amount,
    sum(value_counts.near_amount)::bigint as near_amount
from value_counts
inner join features on value_counts.position = features.position
cross join bits
where not features.is_exempt
group by all
having sum(value_counts.row_count) > 0
