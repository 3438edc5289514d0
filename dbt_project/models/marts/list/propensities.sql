select
    contacts.id,
    predictions.name,
    predictions.chance,
    ntile(10) over (
        partition by predictions.name order by predictions.chance desc, contacts.id asc
    ) as decile
from {{ ref('ml_propensity_predictions') }} as predictions
inner join {{ ref('int_propensity_contacts') }} as contacts
    on predictions.contact_key = contacts.contact_key
where contacts.horizons_ago = 0
order by predictions.name asc, predictions.chance desc, contacts.id asc
