{% set collapsed_count, collapse_factor = 2, 3 %}

with campaigns as (
    select
        campaign,
        min(as_of_date) as sent_on,
        count(*) as contact_count,
        count_if(response_bits > 0) as response_count
    from {{ ref('int_contacts') }}
    where role = 'history'
    group by campaign
),

latest_campaigns as (
    select campaigns.* from campaigns
    semi join {{ ref('ml_backtest_scores') }} as tested on campaigns.campaign = tested.campaign
    order by campaigns.sent_on desc, campaigns.campaign desc
    limit {{ collapsed_count }}
),

earlier_rates as (
    select
        latest.campaign,
        abs(latest.sent_on - earlier.sent_on - 365) <= {{ get_same_season_days() }}
            as is_same_season,
        sum(earlier.response_count) / sum(earlier.contact_count) as response_rate
    from latest_campaigns as latest
    cross join campaigns as earlier
    where
        is_same_season
        or earlier.sent_on < (select min(recent.sent_on) from latest_campaigns as recent)
    group by latest.campaign, is_same_season
    having sum(earlier.response_count) >= {{ get_min_responder_count() }}
),

-- The reference is the same season a year earlier or, with no such campaign, all earlier ones.
response_rates as (
    select
        latest.contact_count,
        latest.response_count / latest.contact_count as response_rate,
        arg_max(earlier.response_rate, earlier.is_same_season) as reference_rate
    from latest_campaigns as latest
    inner join earlier_rates as earlier on latest.campaign = earlier.campaign
    group by latest.campaign, latest.response_count, latest.contact_count
)

select
    count(*) as campaign_count,
    avg(response_rates.response_rate) as response_rate,
    avg(response_rates.reference_rate) as reference_rate
from response_rates
where
    response_rates.response_rate * {{ collapse_factor }} < response_rates.reference_rate
    and response_rates.reference_rate * response_rates.contact_count
    >= {{ get_min_responder_count() }}
having count(*) = {{ collapsed_count }}
