with bits as (
    {{ select_response_bits() }}
),

outcomes as (
    select
        contacts.*,
        bits.response,
        contacts.response_bits >> bits.response_bit & 1 as response_label,
        coalesce(
            contacts.actual_amount,
            {{ convert_to_revenue('response_label', 'contacts.response_value') }}
        ) as result,
        if(settings.is_money, result, null) as amount
    from {{ ref('int_priced_contacts') }} as contacts
    cross join {{ ref('stg_settings') }} as settings
    cross join bits
    semi join {{ ref('ml_held_out_predictions') }} as predictions
        on contacts.contact_key = predictions.contact_key
)

select
    contacts.contact_key,
    contacts.response,
    arms.arm,
    contacts.response_label = 1 as has_responded,
    contacts.amount as actual_amount,
    contacts.result * arms.effect_weight * contacts.prompted_share as actual_value,
    coalesce(offers.cost, contacts.cost) as cost,
    {{ compute_profit('actual_value', 'coalesce(offers.cost, contacts.cost)', 'contacts.margin') }}
    + coalesce(
        {{ compute_later_value(
            'contacts.response_label * arms.effect_weight * contacts.prompted_share', 'actual_value'
        ) }}, 0
    ) as actual_profit
from outcomes as contacts
inner join {{ ref('ml_arm_weights') }} as arms
    on
        contacts.campaigns_ago = arms.campaigns_ago
        and contacts.arm is not distinct from arms.received_arm
left join {{ ref('int_offer_costs') }} as offers on arms.arm = offers.arm
