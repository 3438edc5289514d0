with settings as (
    select
        *,
        {{ get_cutoff_date() }} as cutoff_date
    from {{ ref('stg_settings') }}
),

-- A high quantile of the response lag, so that a few late gifts do not delay completion.
response_lags as (
    select
        quantile_disc(gifts.order_date - gifts.contact_date, {{ get_completeness_threshold() }}) + 1
            as lag_days
    from {{ ref('int_attributed_transactions') }} as gifts
    anti join {{ ref('int_past_contacts') }} as others
        on
            gifts.id = others.id and gifts.code = others.code
            and gifts.contact_date = others.contact_date and others.other_channel is not null
    cross join settings
    where
        gifts.response_amount > 0
        and gifts.contact_date + settings.window_days <= settings.cutoff_date
),

sent as (
    select * from {{ ref('int_past_contacts') }}
    where not is_control
),

campaigns as (
    select
        campaign,
        min(contact_date) as sent_on,
        quantile_disc(contact_date, 0.9) as p90_contact_date,
        bool_and(other_channel is not null) as is_other_channel,
        count(*) as contacts,
        count(*) filter (where amount > 0) as responses,
        sum(amount)::double as amount
    from sent
    group by campaign
),

saturated_campaigns as (
    select campaign from campaigns
    where contacts >= 5 and responses >= 0.9 * contacts
),

-- A response rate near 100% is plausible only if the same people pay in most windows anyway, as a
-- grocer's customers do.
earlier_windows as (
    select count(orders.id) > 0 as has_order
    from sent
    semi join saturated_campaigns on sent.campaign = saturated_campaigns.campaign
    cross join settings
    left join {{ ref('int_orders') }} as orders
        on
            sent.id = orders.id and orders.response_amount > 0
            and sent.contact_date - orders.order_date between 1 and settings.window_days
    where sent.contact_date - settings.window_days >= settings.log_start
    group by sent.id, sent.code, sent.contact_date
),

randomized_campaigns as (
    select distinct sent.campaign from sent
    semi join {{ ref('stg_randomized_contacts') }} as arms
        on sent.code = arms.code and sent.contact_date = arms.contact_date
    where sent.other_channel is null
),

classified as (
    select
        campaigns.*,
        campaigns.campaign in (select saturated.campaign from saturated_campaigns as saturated)
        and (select coalesce(avg(earlier.has_order::int), 0) < 0.8 from earlier_windows as earlier)
            as is_responders_only
    from campaigns
)

select
    campaigns.* exclude (  -- noqa: AM04
        campaigns.p90_contact_date, campaigns.is_responders_only, campaigns.is_other_channel
    ),
    (campaigns.p90_contact_date + coalesce(response_lags.lag_days, settings.window_days)::int)
        as settled_on,
    case
        when campaigns.campaign in (select used.campaign from randomized_campaigns as used)
            then 'complete'
        when campaigns.is_responders_only then 'only responders are listed'
        when campaigns.is_other_channel then 'sent by another channel'
        when campaigns.sent_on >= settings.cutoff_date then 'sent after the log ends'
        when settled_on > settings.cutoff_date then 'gifts are still coming in'
        when campaigns.sent_on + 7 < settings.log_start then 'sent before the log starts'
        -- Not an appeal (a newsletter, say): the overall response rate predicts ten responses.
        when
            campaigns.responses = 0
            and campaigns.contacts
            * sum(campaigns.responses) over comparable
            >= 10 * sum(campaigns.contacts) over comparable
            then 'no gift is credited'
        when
            settings.has_holdouts
            and campaigns.sent_on + settings.window_days > settings.cutoff_date
            then 'gifts are still coming in'
        when settings.has_holdouts then 'nobody was held out at random'
        else 'complete'
    end as status
from classified as campaigns
cross join settings
cross join response_lags
window comparable as (partition by campaigns.is_responders_only, campaigns.is_other_channel)
order by campaigns.sent_on, campaigns.campaign
