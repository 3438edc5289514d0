-- depends_on: {{ ref('stg_people') }}, {{ ref('int_contact_problems') }}
{% set joins = get_recipe().joins %}

with people as (
    select * from {{ ref('int_contact_spine') }}
),

-- For each table that is matched by a key: the keys that it holds, and the keys that look it up.
table_keys as (
    select distinct
        'transactions' as source,
        id as key
    from {{ ref('int_orders') }}
    where
        exists (
            select 1 from people
            where people.source_row is not null
        )
    union all
    select distinct
        'contacts' as source,
        id as key
    from {{ ref('int_past_contacts') }}
    union all
    select distinct
        'suppress' as source,
        id as key
    from {{ ref('stg_suppressed_ids') }}
    where not is_header
    {% for join in joins %}
        union all
        select distinct
            '{{ join.source }}' as source,
            {{ quote_identifier(join.key_column) }} as key
        from {{ to_landed_view(join.source) }}
    {% endfor %}
),

lookup_keys as (
    select distinct
        'transactions' as source,
        id as key
    from people
    where source_row is not null
    union all
    select distinct
        'contacts' as source,
        id as key
    from {{ ref('int_orders') }}
    where (select settings.has_contacts from {{ ref('stg_settings') }} as settings)
    union all
    select
        'suppress' as source,
        id as key
    from people
    where role = 'audience'
    {% for join in joins %}
        {% if join.parent_column == '__id' %}
            union
            select
                '{{ join.source }}',
                id
            from people
        {% else %}
            union
            select
                '{{ join.source }}',
                {{ quote_identifier(join.parent_column) }}
            from {{
                ref('stg_people') if join.parent == 'history' else to_landed_view(join.parent)
            }}
        {% endif %}
    {% endfor %}
),

matches as (
    select
        lookup_keys.source,
        count(*) as key_count,
        count(table_keys.key) as matched_keys,
        min(lookup_keys.key) as our_example
    from lookup_keys
    left join table_keys
        on lookup_keys.source = table_keys.source and lookup_keys.key = table_keys.key
    where lookup_keys.key is not null
    group by lookup_keys.source
),

misspelled as (
    select
        source,
        count(*) as misspelled_keys,
        min(our_key) as our_example,
        arg_min(their_key, our_key) as their_example
    from (
        {{ select_misspelled_keys('select * from lookup_keys', 'select * from table_keys') }}
    ) as key_pairs
    group by source
),

examples as (
    select
        source,
        min(key) as their_example
    from table_keys
    group by source
)

select
    matches.source,
    files.file,
    matches.key_count,
    matches.matched_keys,
    matches.matched_keys / matches.key_count as match_rate,
    coalesce(misspelled.misspelled_keys, 0) as misspelled_keys,
    coalesce(misspelled.our_example, matches.our_example) as our_example,
    coalesce(misspelled.their_example, examples.their_example) as their_example
from matches
inner join {{ ref('stg_files') }} as files on matches.source = files.source
left join misspelled on matches.source = misspelled.source
left join examples on matches.source = examples.source
