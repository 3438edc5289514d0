with settings as (
    select * from {{ ref('stg_settings') }}
),

spine as (
    select * from {{ ref('int_contact_spine') }}
),

people as (
    select staged.* replace (coalesce(staged.__arm, settings.blank_arm) as __arm)
    from {{ ref('stg_people') }} as staged
    cross join settings
),

past_contacts as (
    select * from {{ ref('int_past_contacts') }}
    where not is_control and other_channel is null
),

window_amounts as (
    select
        spine.contact_key,
        -- Whether a regular payment is a response depends on the contact, so the arms of a contact
        -- log are compared on all payments.
        sum(
            if(settings.has_holdouts and orders.is_regular, orders.amount, orders.response_amount)
        )::double as amount
    from spine
    cross join settings
    inner join {{ ref('int_orders') }} as orders
        on
            spine.id = orders.id
            and {{ is_in_window('orders.order_date', 'spine.as_of_date', 'settings.window_days') }}
    where settings.is_window_revenue and spine.role = 'history'
    group by spine.contact_key
),

response_labels as (
    select
        source_row,
        sum(is_positive::bigint << response_bit)::bigint as response_bits
    from {{ ref('int_response_labels') }}
    group by source_row
),

-- Each arm or offer is named by the first of its spellings in sort order.
arms as (
    select
        fold(spelling) as arm_key,
        min(spelling) as arm
    from (
        select __arm as spelling from people
        union
        select offer as spelling from past_contacts
    ) as spellings
    group by arm_key
),

-- A test may have assigned whole households to its arms.
households as (
    select
        people.__row as source_row,
        dense_rank() over (
            order by people.__household, if(people.__household is null, people.__id, null)
        ) as cluster_index
    from people
    where people.__role = 'history' and people.__arm is not null
    qualify count(people.__household) over () > 0
),

outcomes as (
    select
        spine.*,
        coalesce(people.__cost, past_contacts.cost) as cost,
        -- The offer would disclose the arm, so holdouts measure the mean of all offers.
        if(settings.has_holdouts, null, offers.arm) as offer,
        coalesce(people.__later, settings.later_each) as later_each,
        people.__value as response_value,
        case randomized.is_control
            when true then settings.control_arm when false then 'Contacted' else arms.arm
        end as arm,
        coalesce(randomized.is_control, arms.arm_key = coalesce(fold(settings.control_arm), ''))
            as is_control_arm,
        coalesce(randomized.cluster_index, households.cluster_index) as cluster_index,
        if(spine.source_row is null, spine.weight, people.__weight) as input_weight,
        case
            when spine.role = 'history' and settings.has_amounts
                then coalesce(
                    people.__amount,
                    if(settings.has_holdouts, null, past_contacts.amount::double),
                    window_amounts.amount, 0
                )
        end as actual_amount,
        coalesce((actual_amount > 0)::bigint, response_labels.response_bits) as outcome_bits
    from spine
    cross join settings
    left join people on spine.role = people.__role and spine.source_row = people.__row
    left join arms on spine.role = 'history' and fold(people.__arm) = arms.arm_key
    left join past_contacts
        on
            spine.id = past_contacts.id
            and spine.code = past_contacts.code
            and spine.as_of_date = past_contacts.contact_date
    left join {{ ref('stg_randomized_contacts') }} as randomized
        on
            spine.id = randomized.id
            and spine.code = randomized.code
            and spine.as_of_date = randomized.contact_date
    left join households on spine.role = 'history' and spine.source_row = households.source_row
    left join arms as offers on fold(past_contacts.offer) = offers.arm_key
    left join window_amounts on spine.contact_key = window_amounts.contact_key
    left join response_labels
        on spine.role = 'history' and spine.source_row = response_labels.source_row
),

treated_costs as (
    select
        campaign,
        favg(cost) as cost
    from outcomes
    where not is_control_arm
    group by campaign
),

-- Responders have weight 1, and non-responders are weighted up to match population_rate.
oversampling as (
    select
        count_if(outcomes.outcome_bits > 0) * (1 / any_value(settings.population_rate) - 1)
        / count_if(outcomes.outcome_bits = 0) as non_responder_weight
    from outcomes
    cross join settings
)

select
    outcomes.contact_key,
    outcomes.role,
    outcomes.id,
    outcomes.campaign,
    outcomes.campaigns_ago,
    outcomes.role = 'history' and outcomes.campaigns_ago = 0 as is_latest,
    outcomes.as_of_date,
    outcomes.settled_on,
    outcomes.source_row,
    outcomes.offer,
    outcomes.arm,
    outcomes.is_control_arm,
    outcomes.cluster_index,
    -- The control arm represents people who would be contacted, so it takes the treated mean cost.
    if(
        outcomes.is_control_arm and coalesce(outcomes.cost, 0) = 0,
        treated_costs.cost,
        outcomes.cost
    ) as cost,
    outcomes.later_each,
    outcomes.response_value,
    outcomes.outcome_bits as response_bits,
    outcomes.actual_amount,
    coalesce(
        if(outcomes.outcome_bits = 0, oversampling.non_responder_weight, null),
        outcomes.input_weight
    ) as weight
from outcomes
cross join oversampling
left join treated_costs on outcomes.campaign is not distinct from treated_costs.campaign
