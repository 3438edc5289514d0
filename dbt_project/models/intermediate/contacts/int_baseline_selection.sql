-- depends_on: {{ ref('int_log_features') }}
with people as (
    {{ join_spine_to_people() }}
)

select
    null::bigint as contact_key,
    null::boolean as is_in_rule
where false
{% for rule in get_rows(ref('stg_baseline_rules'), order_by='role') %}
    union all
    select
        __key as contact_key,
        coalesce({{ quote_identifier(rule.match_column) }} in ({{ rule['keys'] }}), false)
            as is_in_rule
    from people
    where
        __role = '{{ rule.role }}'
        -- An undated table gives the rule's selection today, not at a past campaign's date.
        and (
            __role = 'audience' or {{ rule.is_as_of }} or not exists (
                select 1 from {{ ref('int_contact_spine') }} as contacts
                where contacts.campaign is not null
            )
        )
{% endfor %}
