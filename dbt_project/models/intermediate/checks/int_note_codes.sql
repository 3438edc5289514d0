{# A message quotes this many characters of a name, so names that agree that far share one note. #}
{% set max_quoted_length = 60 %}

with settings as (
    select * from {{ ref('stg_settings') }}
),

transactions as (
    select * from {{ ref('int_transaction_summary') }}
),

status_reasons as (
    select
        rules.rule ->> 'status' as status,
        rules.rule ->> 'reason' as reason
    from {{ ref('stg_recipe') }} as recipes
    cross join unnest(json_extract(recipes.recipe, '$.log.rules[*]')) as rules (rule)
    where (rules.rule ->> 'reason') is not null
),

labels as (
    select * from {{ ref('int_response_labels') }}
),

features as (
    select * from {{ ref('int_feature_profile') }}
),

incrementality as (
    select * from {{ ref('int_incrementality') }}
),

past_campaigns as (
    select * from {{ ref('int_past_campaigns') }}
    where (select settings.has_contacts from settings)
),

ingestion_messages as (
    select unnest(notes) as message from {{ ref('stg_files') }}
    union all
    select note as message from {{ ref('stg_columns') }}
    where note is not null and not is_excluded
),

largest_gifts as (
    select unnest(transactions.largest_gifts, recursive := true) from transactions
),

unusable_contacts as (
    select
        id is not null as has_id,
        if(id is null, null, left(nullif(campaign, ''), {{ max_quoted_length }})) as campaign_name,
        count(*) as contact_count
    from {{ ref('int_contact_log') }}
    where id is null or contact_date is null
    group by all
),

rejected_columns as (
    select distinct
        left(coalesce(special_column, column_name, feature_name), {{ max_quoted_length }})
            as column_name,
        screening_status,
        reason
    from features
    where screening_status in ('leak', 'personal', 'unique')
),

file_notes as (
    select
        'ingestion_message' as code,
        to_json({ 'message': message }) as parameters
    from ingestion_messages

    union all

    select
        'rows_after_log_end' as code,
        to_json({
            'log_end': settings.log_end,
            'last_date': max(transactions.last_date)
        }) as parameters
    from transactions
    cross join settings
    where transactions.status in ('used', 'regular') and transactions.last_date > settings.log_end
    group by settings.log_end

    union all

    select
        'future_dates' as code,
        to_json({ 'column': column_name }) as parameters
    from features
    where form = 'past'

    union all

    select
        'response_without_amount' as code,
        to_json({ 'response': labels.response, 'row_count': count(*) }) as parameters
    from labels
    inner join {{ ref('int_contacts') }} as contacts
        on labels.source_row = contacts.source_row and contacts.role = 'history'
    where labels.is_positive and contacts.actual_amount <= 0
    group by labels.response

    union all

    select
        'blank_labels' as code,
        to_json({ 'response': response, 'row_count': count(*) }) as parameters
    from labels
    where not is_positive and is_missing(label)
    group by response
),

log_notes as (
    select
        case status
            when 'used' then 'used_transactions'
            when 'regular' then 'regular_transactions'
            else 'excluded_transactions'
        end as code,
        to_json({
            'status': status,
            'reasons': (
                select list(status_reasons.reason order by status_reasons.reason)
                from status_reasons
                where status_reasons.status = transactions.status
            ),
            'row_count': row_count,
            'amount': coalesce(amount, 0)::double
        }) as parameters
    from transactions

    union all

    select
        'transaction_total' as code,
        to_json({
            'row_count': sum(row_count)::bigint,
            'amount': sum(amount)::double
        }) as parameters
    from transactions
    having count(*) > 1
),

exceptional_gift_notes as (
    select
        'excluded_gift' as code,
        to_json({ 'amount': amount::double, 'id': id, 'date': day }) as parameters
    from largest_gifts

    union all

    select
        'capped_gift' as code,
        to_json({ 'amount': amount, 'id': id, 'usual_amount': usual_amount }) as parameters
    from {{ ref('int_exceptional_gifts') }}
),

suppression_notes as (
    select
        'suppressed_people' as code,
        to_json({ 'rule': suppression_reason, 'person_count': count(*) }) as parameters
    from {{ ref('int_audience_details') }}
    where is_suppressed
    group by suppression_reason

    union all

    select
        'unscored_people' as code,
        to_json({ 'rule': reason, 'person_count': count(*) }) as parameters
    from {{ ref('int_unscored_people') }}
    group by position, reason
),

join_notes as (
    select
        case
            when source in ('contacts', 'transactions', 'suppress') then 'matched_people'
            else 'unmatched_ids'
        end as code,
        to_json({
            'file': file,
            'key_count': key_count,
            'matched_count': matched_keys,
            'unmatched_count': key_count - matched_keys
        }) as parameters
    from {{ ref('int_key_matches') }}
    where matched_keys < key_count
),

contact_notes as (
    select
        case
            when status <> 'complete' then 'excluded_campaigns'
            -- The outcome is then all revenue in the window, and not the credited responses.
            when (select settings.has_holdouts from settings) then 'randomized_campaigns'
            else 'used_campaigns'
        end as code,
        to_json({
            'status': status,
            'contact_count': sum(contacts)::bigint,
            'response_count': sum(responses)::bigint,
            'campaigns': list(campaign order by sent_on)
        }) as parameters
    from past_campaigns
    group by status

    union all

    select
        'contact_total' as code,
        to_json({
            'contact_count': sum(contacts)::bigint,
            'response_count': sum(responses)::bigint
        }) as parameters
    from past_campaigns
    having count(distinct status) > 1

    union all

    select
        case
            when not has_id then 'contacts_without_id'
            when campaign_name is null then 'contacts_without_date'
            else 'campaign_without_date'
        end as code,
        to_json({ 'campaign': campaign_name, 'contact_count': contact_count }) as parameters
    from unusable_contacts
),

rejected_column_notes as (
    select
        case
            when screening_status = 'leak' then 'leaking_column'
            else 'identifying_column'
        end as code,
        to_json({ 'column': column_name, 'reason': reason }) as parameters
    from rejected_columns
),

revenue_basis_notes as (
    select
        'window_revenue' as code,
        to_json({ 'window_days': window_days }) as parameters
    from settings
    where (select share.is_all_revenue and share.basis = 'assumed' from incrementality as share)
)

{% for topic, relation in [
    ('file', 'file_notes'),
    ('log', 'log_notes'),
    ('exceptional', 'exceptional_gift_notes'),
    ('bar', 'suppression_notes'),
    ('join', 'join_notes'),
    ('contacts', 'contact_notes'),
    ('guard', 'rejected_column_notes'),
    ('meaning', 'revenue_basis_notes'),
] %}
    select
        '{{ topic }}' as topic,
        code,
        parameters
    from {{ relation }}
    {% if not loop.last %}union all{% endif %}
{% endfor %}
