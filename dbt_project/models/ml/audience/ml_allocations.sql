with people as (
    select
        options.*,
        chosen.option_key is not null as is_chosen
    from {{ ref('ml_audience_options') }} as options
    left join {{ ref('ml_chosen_options') }} as chosen on options.option_key = chosen.option_key
    where options.appeal = 0
    {% if get_settings().has_offers %}
        qualify row_number() over (
            partition by options.contact_key
            order by is_chosen desc, options.score desc, options.arm asc
        ) = 1
    {% endif %}
),

housemates as (
    select option_key
    from people
    where household is not null
    qualify row_number() over (
        partition by response, household order by is_chosen desc, score desc, random_uniform asc
    ) > 1
),

chosen_options as (
    select options.* from {{ ref('ml_audience_options') }} as options
    semi join {{ ref('ml_chosen_options') }} as chosen on options.option_key = chosen.option_key
),

chosen_households as (
    select distinct
        response,
        household
    from chosen_options
    where appeal = 0
),

later_appeal_counts as (
    select
        contact_key,
        count(*) as appeal_count
    from chosen_options
    where appeal > 0
    group by contact_key
),

-- `max_contacts` counts all the appeals of a plan.
list_sizes as (
    select
        response,
        count(*) as contact_count
    from chosen_options
    where not is_holdout
    group by response
),

chosen_model as (
    select any_value(model) as model from {{ ref('ml_model_comparison') }}
    where is_chosen
)

select
    people.* exclude (  -- noqa: AM04
        people.score, people.random_uniform, people.household, people.objective_value,
        people.appeal, people.option_key, people.is_chosen, people.is_holdout
    ),
    housemates.option_key is not null as is_housemate,
    not people.is_suppressed and not is_housemate as is_reachable,
    people.is_chosen and not people.is_holdout as is_selected,
    people.is_chosen and people.is_holdout as is_control,
    case
        when is_selected then 'contact'
        when is_control then 'control'
        when people.is_suppressed then 'suppressed'
        when is_housemate then 'housemate'
        else 'not selected'
    end as status,
    case
        when people.is_suppressed then null
        when people.is_chosen and people.is_explored then 'explore'
        when people.is_chosen and people.expected_profit > 0 then 'profit'
        when people.is_chosen and chosen_model.model = 'contact_all' then 'contact_all'
        when people.is_chosen then 'score'
        -- An option with no objective value was no candidate, whatever the limits.
        when people.objective_value is null
            then case
                when chosen_model.model = 'contact_none' then 'contact_none'
                when people.expected_profit <= 0 then 'cost'
                else 'cutoff'
            end
        when later_appeal_counts.appeal_count >= limits.most_per_person then 'plan'
        when chosen_households.household is not null then 'household'
        when limits.budget is null and limits.max_contacts is null then 'cutoff'
        when limits.budget is null or coalesce(list_sizes.contact_count, 0) >= limits.max_contacts
            then 'max_contacts'
        else 'budget'
    end as reason,
    row_number() over (
        partition by people.response
        order by
            people.is_suppressed asc, is_housemate asc,
            people.is_chosen and not people.is_explored desc,
            people.score / if(limits.budget is null, 1, greatest(people.cost, 1e-9)) desc,
            people.random_uniform asc, people.contact_key asc
    ) as rank
from people
cross join {{ ref('int_limits') }} as limits
cross join chosen_model
left join list_sizes on people.response = list_sizes.response
left join chosen_households
    on
        people.response = chosen_households.response
        and people.household = chosen_households.household
left join later_appeal_counts on people.contact_key = later_appeal_counts.contact_key
left join housemates on people.option_key = housemates.option_key
order by people.response, rank
