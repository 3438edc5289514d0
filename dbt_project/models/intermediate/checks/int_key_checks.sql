with matches as (
    select * from {{ ref('int_key_matches') }}
),

people as (
    select id from {{ ref('int_contact_spine') }}
),

-- Suppression matches an id in another spelling. These ids cannot be matched, and may belong to
-- people who opted out: they are in scientific notation or, if no id matches, differ by a prefix.
unmatchable_suppressions as (
    select entries.id
    from {{ ref('stg_suppressed_ids') }} as entries
    anti join people as exact on entries.id = exact.id
    where
        not entries.is_header and (
            regexp_full_match(entries.id, '\d[.,]\d+E\+\d+')
            or (
                (
                    select matches.matched_keys + matches.misspelled_keys from matches
                    where matches.source = 'suppress'
                ) = 0
                and normalize_key(regexp_replace(entries.id, '^\D+', '')) in (
                    select normalize_key(regexp_replace(people.id, '^\D+', '')) from people
                    where regexp_matches(people.id, '^\d') <> regexp_matches(entries.id, '^\d')
                )
            )
        )
)

select
    case
        when misspelled_keys > 0 then 'misspelled_keys'
        when their_example is null then 'no_keys'
        else 'no_matching_key'
    end as code,
    to_json({
        'source': source,
        'file': file,
        'key_count': misspelled_keys,
        'file_key': their_example,
        'lookup_key': our_example
    }) as parameters
from matches
where source <> 'suppress' and (misspelled_keys > 0 or matched_keys = 0)

union all

select
    'unmatchable_suppressions' as code,
    to_json({ 'id_count': count(*), 'id': min(id) }) as parameters
from unmatchable_suppressions
having count(*) > 0
