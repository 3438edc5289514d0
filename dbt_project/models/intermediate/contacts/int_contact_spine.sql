with settings as (
    select * from {{ ref('stg_settings') }}
),

sources as (
    select source from {{ ref('stg_files') }}
),

-- The log has a merged record's transactions under its survivor, so its history rows follow them.
history_merges as (
    select * from {{ ref('stg_merges') }}
    where 'transactions' in (select sources.source from sources)
),

file_rows as (
    select
        people.__role as role,
        people.__row as source_row,
        people.__id as file_id,
        people.__amount as amount,
        coalesce(history_merges.survivor_id, people.__id) as id,
        coalesce(
            people.__as_of,
            if(people.__role = 'history', settings.history_date, settings.audience_date)
        ) as as_of_date
    from {{ ref('stg_people') }} as people
    cross join settings
    left join history_merges on people.__role = 'history' and people.__id = history_merges.id
),

-- Of one person's records in a campaign, the one with the largest amount stays, or the survivor.
superseded_rows as (
    select source_row from file_rows
    where role = 'history' and id in (select history_merges.survivor_id from history_merges)
    qualify
        file_id <> first_value(file_id) over (
            partition by id, as_of_date
            order by coalesce(amount, 0) desc, file_id <> id asc, source_row asc
        )
),

people as (
    select file_rows.* exclude (file_rows.file_id, file_rows.amount) from file_rows
    anti join superseded_rows
        on file_rows.role = 'history' and file_rows.source_row = superseded_rows.source_row
),

-- A history file is one campaign, unless its ids repeat on different dates.
repeated_people as (
    select people.*
    from people
    cross join settings
    where
        people.role = 'history'
        and not settings.has_offers
        and len(settings.responses) = 1
        and (
            select count(distinct history.id) < 0.9 * count(*) from people as history
            where history.role = 'history'
        )
),

file_contacts as (
    select
        *,
        {{ format_campaign_date('as_of_date', 'role') }} as campaign,
        as_of_date + (select settings.window_days from settings) as settled_on
    from repeated_people
    union all by name
    select * from people
    where role = 'audience' or not exists (select 1 from repeated_people)
),

log_dates as (
    select dates.*
    from (
        select
            'history' as role,
            windows.as_of_date,
            windows.as_of_date::varchar as campaign,
            windows.as_of_date + settings.window_days as settled_on
        from {{ ref('int_window_dates') }} as windows
        cross join settings
        union all by name
        select
            'audience' as role,
            audience_date as as_of_date
        from settings
    ) as dates
    anti join sources on dates.role = sources.source
),

-- The record of runs adds nobody to the audience.
exported_contacts as (
    select * from {{ ref('int_past_contacts') }}
    where not is_recorded
),

mailings as (
    select
        code,
        contact_date,
        min(campaign) as campaign
    from {{ ref('int_past_contacts') }}
    where not is_control and other_channel is null
    group by code, contact_date
),

log_contacts as (
    select
        'history' as role,
        past_contacts.id,
        past_contacts.contact_date as as_of_date,
        past_contacts.campaign,
        past_contacts.code,
        campaigns.settled_on
    from {{ ref('int_past_contacts') }} as past_contacts
    inner join {{ ref('int_past_campaigns') }} as campaigns
        on past_contacts.campaign = campaigns.campaign
    where
        campaigns.status = 'complete' and not past_contacts.is_control
        and (select settings.has_contacts and not settings.has_holdouts from settings)
    union all by name
    select
        'history' as role,
        arms.id,
        arms.contact_date as as_of_date,
        mailings.campaign,
        arms.code,
        arms.contact_date + (select settings.window_days from settings) as settled_on
    from {{ ref('stg_randomized_contacts') }} as arms
    inner join mailings on arms.code = mailings.code and arms.contact_date = mailings.contact_date
    union all by name
    ({{ select_people_in_log(ref('int_orders'), 'log_dates', 'exported_contacts') }})
),

-- Rows above these limits add run time and no accuracy. The limit for a log alone is lower, since
-- its windows hold mostly the same people.
sampling as (
    select least(1, if(any_value(settings.has_contacts), 1.2e6, 5e5) / count(*)) as sample_rate
    from log_contacts
    cross join settings
    where log_contacts.role = 'history'
),

contacts as (
    select * from file_contacts
    union all by name
    select
        log_contacts.*,
        if(log_contacts.role = 'history', 1 / sampling.sample_rate, 1) as weight
    from log_contacts
    cross join sampling
    where
        log_contacts.role = 'audience' or sampling.sample_rate = 1
        or {{ hash_uniform('log_contacts.id || log_contacts.campaign') }} < sampling.sample_rate
),

campaigns as (
    select
        campaign,
        (row_number() over (order by min(as_of_date) desc, campaign desc) - 1)::int as campaigns_ago
    from contacts
    where campaign is not null
    group by campaign
)

select
    row_number() over (
        order by
            contacts.role = 'audience', contacts.source_row, contacts.as_of_date, contacts.id,
            contacts.code
    ) as contact_key,
    contacts.*,  -- noqa: AM04
    coalesce(campaigns.campaigns_ago, 0) as campaigns_ago
from contacts
left join campaigns on contacts.campaign = campaigns.campaign
where {{ is_scorable('contacts.id') }}
