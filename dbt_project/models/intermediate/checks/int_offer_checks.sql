with prices as (
    select * from {{ ref('stg_offer_prices') }}
),

past_offers as (
    select
        arm as offer,
        is_treatment_arm
    from {{ ref('int_past_offers') }}
)

select
    'unknown_offer' as code,
    to_json({
        'offer': prices.offer,
        'past_offers': (select list(past.offer order by past.offer) from past_offers as past)
    }) as parameters
from prices
anti join past_offers on fold(prices.offer) = fold(past_offers.offer)
-- The control arm is not an offer, but a price for it is harmless.
where
    fold(prices.offer) is distinct from (
        select fold(settings.control_arm) from {{ ref('stg_settings') }} as settings
    )

union all

select
    'unpriced_offer' as code,
    to_json({ 'offer': past_offers.offer }) as parameters
from past_offers
anti join prices on fold(past_offers.offer) = fold(prices.offer)
where past_offers.is_treatment_arm and exists (select priced.offer from prices as priced)
