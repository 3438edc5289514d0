-- The sufficient statistics of the self-controlled case series: gifts by stratum and day.
-- People are selected for contacts by their gifts, so no stratum looks back from a contact, and
-- none ends on a date that depends on the person's own gifts.
{% set recipe = get_recipe() %}
{% set recontacted_share, min_mailing_share = 0.25, 0.05 %}
{% set min_standing_code_months = 9 %}

with settings as (
    select
        *,
        {{ get_cutoff_date() }} as cutoff_date,
        greatest(window_days, {{ get_min_delay_limit_days() }}) as max_follow_up_days
    from {{ ref('stg_settings') }}
),

history as (
    select * from {{ ref('int_contact_spine') }}
    where role = 'history'
),

sent as (
    select * from {{ ref('int_past_contacts') }}
    where not is_control and not (select settings.has_control from settings)
),

contacts as (
    select
        sent.id,
        sent.contact_date,
        min(sent.campaign) as campaign
    from sent
    semi join {{ ref('int_past_campaigns') }} as campaigns
        on
            sent.campaign = campaigns.campaign
            and campaigns.status in ('complete', 'gifts are still coming in')
    group by sent.id, sent.contact_date
),

contact_gaps as (
    select
        contacts.campaign,
        contacts.contact_date - lag(contacts.contact_date) over by_person as days_since_previous,
        least(
            lead(contacts.contact_date) over by_person - contacts.contact_date,
            settings.max_follow_up_days
        ) as days_until_next
    from contacts
    cross join settings
    window by_person as (partition by contacts.id order by contacts.contact_date)
),

-- A campaign's follow-up ends when `recontacted_share` of its people have had another contact.
campaign_gaps as (
    select
        campaign,
        quantile_disc(days_until_next, {{ recontacted_share }})::int as follow_up_days,
        nullif(quantile_disc(coalesce(days_since_previous, 9999), 0.5), 9999) as gap_days
    from contact_gaps
    group by campaign
),

follow_ups as (
    select
        contacts.*,
        campaign_gaps.gap_days,
        least(contacts.contact_date + campaign_gaps.follow_up_days, settings.cutoff_date)
            as end_date
    from contacts
    inner join campaign_gaps on contacts.campaign = campaign_gaps.campaign
    cross join settings
),

mailing_dates as (
    select contact_date from contacts
    group by contact_date
    qualify count(*) >= {{ min_mailing_share }} * max(count(*)) over ()
),

-- Nobody is selected within a period, so its uncontacted people are a fixed group.
periods as (
    select
        mailing_dates.contact_date as start_date,
        least(
            lead(mailing_dates.contact_date) over (order by mailing_dates.contact_date),
            mailing_dates.contact_date + settings.max_follow_up_days::int,
            settings.cutoff_date
        ) as end_date
    from mailing_dates
    cross join settings
),

payments as (
    select
        id,
        order_date,
        {% if has_campaign_codes(recipe) %}
            {{ normalize_campaign_code('code', recipe.words) }} as gift_code,
        {% else %}
            '' as gift_code,
        {% endif %}
        sum(amount)::double as total,
        min(order_date) over (partition by id) as first_date
    from {{ ref('int_transactions') }}
    where status = 'used' and is_response and exists (select 1 from contacts)
    group by id, order_date, gift_code
),

-- A code such as WEB belongs to no contact, and is in use all year.
standing_codes as (
    select payments.gift_code from payments
    anti join sent on payments.gift_code = sent.code
    group by payments.gift_code
    having count(distinct month(payments.order_date)) >= {{ min_standing_code_months }}
),

gifts as (
    select
        *,
        if(gift_code = '', 'uncoded', 'standing_code') as series
    from payments
    where
        total > 0
        and (gift_code = '' or gift_code in (select codes.gift_code from standing_codes as codes))
),

contacted_gifts as (
    select
        gifts.series,
        follow_ups.campaign,
        follow_ups.contact_date,
        follow_ups.gap_days,
        follow_ups.contact_date as start_date,
        follow_ups.end_date,
        gifts.order_date,
        gifts.total as amount
    from gifts
    inner join follow_ups
        on
            gifts.id = follow_ups.id
            and gifts.order_date >= follow_ups.contact_date
            and gifts.order_date < follow_ups.end_date
    -- A first gift on the day of a contact may have triggered it.
    where not (gifts.order_date = gifts.first_date and gifts.order_date = follow_ups.contact_date)
),

uncontacted_gifts as (
    select
        gifts.series,
        follow_ups.contact_date,
        follow_ups.gap_days,
        periods.start_date,
        periods.end_date,
        gifts.order_date,
        gifts.total as amount
    from gifts
    asof join periods on gifts.order_date >= periods.start_date
    asof left join follow_ups
        on gifts.id = follow_ups.id and periods.start_date >= follow_ups.contact_date
    where
        gifts.order_date < periods.end_date
        and gifts.first_date < periods.start_date
        and coalesce(follow_ups.end_date <= periods.start_date, true)
),

credited_gifts as (
    select
        if(attributed.is_coded, 'coded', 'uncoded') as series,
        history.campaign,
        attributed.contact_date,
        campaign_gaps.gap_days,
        attributed.order_date,
        attributed.response_amount::double as amount
    from history
    inner join {{ ref('int_attributed_transactions') }} as attributed
        on
            history.id = attributed.id
            and history.code = attributed.code
            and history.as_of_date = attributed.contact_date
    left join campaign_gaps on history.campaign = campaign_gaps.campaign
    where not (select settings.is_window_revenue from settings)
    union all by name
    select
        'window' as series,
        coalesce(history.campaign, '') as campaign,
        history.as_of_date as contact_date,
        orders.order_date,
        orders.response_amount::double as amount
    from history
    cross join settings
    inner join {{ ref('int_orders') }} as orders
        on
            history.id = orders.id
            and {{ is_in_window(
                'orders.order_date', 'history.as_of_date', 'settings.window_days'
            ) }}
    where settings.is_window_revenue or not settings.has_contacts
),

all_gifts as (
    select
        *,
        'contacted' as role
    from contacted_gifts
    union all by name
    select
        * replace (
            if(is_recent, contact_date, null) as contact_date,
            if(is_recent, gap_days, null) as gap_days
        ),
        'uncontacted' as role
    from (
        select
            uncontacted_gifts.*,
            uncontacted_gifts.start_date - uncontacted_gifts.contact_date
            < settings.max_follow_up_days as is_recent
        from uncontacted_gifts
        cross join settings
    ) as flagged
    union all by name
    select
        *,
        'credited' as role
    from credited_gifts
    where amount > 0
)

select
    role,
    series,
    campaign,
    contact_date,
    gap_days,
    start_date,
    end_date,
    order_date,
    count(*) as gift_count,
    sum(amount::decimal(38, 4))::double as amount,
    fsum(amount * amount) as squared_amount
from all_gifts
group by all
