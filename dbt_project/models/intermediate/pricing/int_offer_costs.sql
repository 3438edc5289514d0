-- depends_on: {{ ref('int_offer_problems') }}
with past_offers as (
    select * from {{ ref('int_past_offers') }}
)

select
    past_offers.arm,
    offer_prices.cost
from past_offers
inner join {{ ref('stg_offer_prices') }} as offer_prices
    on fold(past_offers.arm) = fold(offer_prices.offer)
union all
select
    arm,
    cost
from past_offers
where is_treatment_arm and cost is not null
-- If the arms' costs differ only by sampling error, each person's own cost is used instead.
qualify
    0.99 * max(cost) over () - min(cost) over () > 6 * sqrt(max(variance) over ())
    or exists (
        select 1 from {{ ref('int_contacts') }} as contacts
        where contacts.role = 'audience' and contacts.cost is null
    )
