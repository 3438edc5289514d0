-- depends_on: {{ ref('stg_calendar') }}
{% set calendar_date = get_role_column(get_recipe(), 'calendar', 'date', '') %}

with settings as (
    select * from {{ ref('stg_settings') }}
),

contacts as (
    select * from {{ ref('int_contacts') }}
),

past_campaigns as (
    select distinct
        campaign,
        campaigns_ago
    from contacts
    where campaign is not null
),

like_campaigns as (
    select unnest(settings.like_campaigns) as campaign from settings
),

dates as (
    select
        max(contacts.as_of_date) filter (where contacts.role = 'history') as history_date,
        min(contacts.as_of_date) filter (where contacts.role = 'audience') as audience_date,
        any_value(settings.log_end) as log_end,
        any_value(settings.window_days) as window_days
    from contacts
    cross join settings
    where settings.is_window_revenue
),

outcome_window as (
    select
        *,
        {{ get_cutoff_date() }} as known_until,
        -- A complete log may have no transactions in its last few days.
        least(7, window_days // 10) as tolerance_days
    from dates
)

select
    'unknown_like_campaign' as code,
    to_json({
        'campaign': like_campaigns.campaign,
        'past_campaigns': (
            select list(past.campaign order by past.campaigns_ago) from past_campaigns as past
        )
    }) as parameters
from like_campaigns
anti join past_campaigns on lower(like_campaigns.campaign) = lower(past_campaigns.campaign)

union all

select
    case
        when log_end + 1 = known_until then 'window_past_log_end'
        else 'window_past_audience_date'
    end as code,
    to_json({
        'window_days': window_days,
        'history_date': history_date,
        'log_end': log_end,
        'max_history_date': known_until - window_days
    }) as parameters
from outcome_window
where history_date + window_days > least(log_end + 1 + tolerance_days, audience_date)

{% if calendar_date %}
    union all

    select
        'ambiguous_calendar_date' as code,
        to_json({ 'campaign': min(campaign_code) }) as parameters
    from (
        select
            fold({{ get_role_column(get_recipe(), 'calendar', 'campaign', '') }}) as campaign_code
        from {{ ref('stg_calendar') }}
        group by campaign_code
        having count(distinct {{ calendar_date }}) > 1
    ) as ambiguous_campaigns
    having count(campaign_code) > 0
{% endif %}
