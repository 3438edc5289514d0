{% set recipe = get_recipe() %}
{% set contacts = ref('stg_contacts') %}
{% set calendar = ref('stg_calendar') %}
{% set date_column = quote_identifier(recipe.log.date_column) if recipe.log else 'null::date' %}
{# Contacts by another channel are a campaign of their own, even under the same code. #}
{% set channel_suffix -%}
    if(campaign_codes.has_own_channel, '(' || contacts.other_channel || ')', null)
{%- endset %}

with all_recorded as (
    select
        * exclude (channel),
        fold(campaign) as code,
        nullif(channel, coalesce({{ quote_literal(get_settings().get('channel')) }}, channel))
            as other_channel
    from {{ ref('stg_recorded_contacts') }}
),

exported as (
    {% if recipe.contacts %}
        {{ select_contact_rows(recipe, contacts, calendar) }}
    {% else %}
        select * exclude (is_control, is_coded, has_responded) from all_recorded
        where false
    {% endif %}
),

-- Each row that the exports have for a person in the record.
exported_rows as (
    select all_rows.* from (
        select
            {{ get_role_column(recipe, 'transactions', 'id', 'null::varchar') }} as id,
            {{ date_column }} as row_date,
            true as is_transaction
        from {{ ref('stg_transactions') }}
        union all by name
        select
            id,
            contact_date as row_date
        from exported
        union all by name
        select __id as id from {{ ref('stg_people') }}
    ) as all_rows
    semi join all_recorded on all_rows.id = all_recorded.id
),

exported_people as (
    select
        id,
        min(row_date) as first_date,
        bool_or(is_transaction) as has_transactions
    from exported_rows
    group by id
),

-- A recorded contact is dropped if the exports no longer have the person, or the transactions of a
-- responder: an erasure or a merge would otherwise make a false non-responder.
-- Responding puts a person into the exports, so those with no earlier row (a rented list, or donors
-- older than the export) count only if nearly all of them remain. Otherwise only responders would.
recorded_presence as (
    select
        all_recorded.*,
        coalesce(exported_people.first_date < all_recorded.contact_date, false) as has_earlier_row,
        exported_people.id is not null
        and coalesce(exported_people.has_transactions, not all_recorded.has_responded) as is_present
    from all_recorded
    left join exported_people on all_recorded.id = exported_people.id
),

recorded as (
    select * exclude (has_responded, has_earlier_row, is_present)
    from recorded_presence
    qualify
        is_present and (
            has_earlier_row
            or avg(is_present::int) over (partition by contact_date, has_earlier_row) >= 0.9
        )
),

-- The CRM's export of a mailing takes precedence over the run's record, even if it is dated some
-- days later.
unexported_runs as (
    select recorded.campaign from recorded
    left join exported
        on
            {{ is_same_mailing('recorded', 'exported') }}
            and recorded.other_channel is not distinct from exported.other_channel
    where not recorded.is_control
    group by recorded.campaign
    having not {{ is_run_exported('count(exported.id)', 'count(*)') }}
),

contacts as (
    select
        *,
        false as is_control,
        false as is_recorded
    from exported
    union all by name
    select
        * exclude (is_coded),
        true as is_recorded
    from recorded
    where is_control or campaign in (select unexported_runs.campaign from unexported_runs)
),

campaign_codes as (
    select
        code,
        min(campaign) as campaign,
        bool_or(other_channel is null) as has_own_channel,
        coalesce(max(contact_date) - min(contact_date) > 120, false) as is_reused
    from contacts
    group by code
),

dated_contacts as (
    select
        contacts.* exclude (contacts.campaign),
        concat_ws(
            ' ', campaign_codes.campaign,
            {{ format_campaign_date('contacts.contact_date', 'contacts.code') }},
            {{ channel_suffix }}
        ) as campaign
    from contacts
    inner join campaign_codes on contacts.code = campaign_codes.code
    where campaign_codes.is_reused or campaign_codes.code = ''
)

select
    contacts.* exclude (contacts.campaign),  -- noqa: AM04
    concat_ws(' ', campaign_codes.campaign, {{ channel_suffix }}) as campaign
from contacts
inner join campaign_codes on contacts.code = campaign_codes.code
where not campaign_codes.is_reused and campaign_codes.code <> ''
union all by name
select * from dated_contacts
