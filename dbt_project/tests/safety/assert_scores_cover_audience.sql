-- Every audience contact has a probability of each response and, with money, a finite profit.
select count(*) as contacts
from {{ ref('int_contacts') }} as contacts
cross join {{ ref('stg_settings') }} as settings
left join {{ ref('ml_allocations') }} as scores
    on
        contacts.contact_key = scores.contact_key
        and scores.p_response between 0 and 1
        and (isfinite(scores.expected_profit) or not settings.is_money)
where contacts.role = 'audience'
having
    count(scores.contact_key)
    <> count(distinct contacts.contact_key) * max(len(settings.responses))
