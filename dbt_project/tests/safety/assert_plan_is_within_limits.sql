with people as (
    select
        count(*) as contacts,
        count(distinct campaign) as campaigns,
        sum(cost) as cost
    from {{ ref('plan') }}
    group by contact_key
)

select count(*) as people
from people
cross join {{ ref('int_limits') }} as limits
group by limits.budget, limits.max_contacts, limits.most_per_person
having
    bool_or(people.contacts > least(people.campaigns, limits.most_per_person))
    or sum(people.cost) > limits.budget + 1e-6 * sum(people.contacts)
    or sum(people.contacts) > limits.max_contacts
