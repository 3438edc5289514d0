{% set unconverted_probability = '(1 - predictions.p_response) ** predictions.appeal'
    if get_settings().later_days else 1 %}

with chosen as (
    select distinct model from {{ ref('ml_model_comparison') }}
    where is_chosen
),

-- A household's key is its members' lowest random number. Suppressed people belong to none.
people as (
    select
        contact_key,
        is_suppressed,
        random_uniform,
        if(is_suppressed, null, min(random_uniform) over (partition by household, is_suppressed))
            as household
    from {{ ref('int_audience_details') }}
    where household is not null
    union all by name
    select
        contact_key,
        is_suppressed,
        random_uniform
    from {{ ref('int_audience_details') }}
    where household is null
),

assignments as (
    select
        details.contact_key,
        details.policy_uniform,
        details.control_uniform < prices.control_share as is_holdout,
        case
            when details.policy_uniform < prices.baseline_share then 'baseline'
            when prices.baseline_share > 0 then 'model'
        end as policy,
        baseline.is_in_rule
    from {{ ref('int_audience_details') }} as details
    cross join {{ ref('stg_prices') }} as prices
    left join {{ ref('int_baseline_selection') }} as baseline
        on details.contact_key = baseline.contact_key
),

predictions as (
    select
        * exclude (reasons),
        0 as appeal
    from {{ ref('ml_audience_predictions') }}
    union all by name
    select * from {{ ref('ml_later_appeal_predictions') }}
),

offers as (
    select
        appeals.appeal,
        offer_costs.arm,
        coalesce(offer_costs.cost, appeals.cost) as cost
    from {{ ref('ml_appeals') }} as appeals
    left join {{ ref('int_offer_costs') }} as offer_costs on true
),

priced as (
    select
        contacts.contact_key,
        contacts.id,
        predictions.response,
        predictions.appeal,
        -- A person is acquired or reactivated only once, perhaps by an earlier appeal.
        {{ list_priced_columns(unconverted_probability) }},
        predictions.arm,
        predictions.is_outside,
        predictions.priority
    from predictions
    inner join {{ ref('int_priced_contacts') }} as contacts
        on predictions.contact_key = contacts.contact_key
    left join offers
        on predictions.appeal = offers.appeal and predictions.arm is not distinct from offers.arm
),

scored as (
    select
        priced.* exclude (priced.priority),  -- noqa: AM04
        row_number() over () as option_key,
        coalesce(priced.priority, priced.expected_profit, priced.expected_value) as score,
        not people.is_suppressed and chosen.model <> 'contact_none'
        and ({{ is_above_cutoff() }} or chosen.model = 'contact_all') as is_eligible,
        people.is_suppressed,
        people.household,
        people.random_uniform,
        assignments.is_holdout,
        assignments.policy,
        assignments.policy_uniform,
        assignments.is_in_rule,
        -- The rule says whom to contact, and not with what, so each person gets their best offer.
        not people.is_suppressed and assignments.is_in_rule
        {% if get_settings().has_offers %}
            and row_number() over (
                partition by priced.contact_key, priced.appeal order by score desc, priced.arm asc
            ) = 1
        {% endif %}
            as is_rule_option
    from priced
    inner join people on priced.contact_key = people.contact_key
    inner join assignments on priced.contact_key = assignments.contact_key
    cross join chosen
),

household_best_options as (
    select scored.*
    from scored
    cross join {{ ref('stg_prices') }} as prices
    where prices.explore > 0 and scored.appeal = 0 and not scored.is_suppressed
    qualify row_number() over (
        partition by scored.response, coalesce(scored.household, scored.random_uniform)
        order by scored.score desc, scored.random_uniform asc, scored.arm asc
    ) = 1
),

-- The control group takes its share of these too, beyond the `explore` who are contacted.
explored as (
    select best.option_key
    from household_best_options as best
    cross join {{ ref('stg_prices') }} as prices
    where best.is_outside and not best.is_eligible and best.policy is distinct from 'baseline'
    qualify
        count(*) filter (where not best.is_holdout) over (
            partition by best.response order by best.random_uniform desc
            rows between unbounded preceding and 1 preceding
        ) < prices.explore
)

select
    scored.* exclude (scored.is_eligible, scored.is_rule_option),  -- noqa: AM04
    explored.option_key is not null as is_explored,
    -- Exploration is funded first. People who are eligible at a loss come last, in order.
    case
        when is_explored then 1e9 * (1 + coalesce(scored.cost, 0))
        when scored.is_eligible then greatest(scored.score, 1e-9 / (1 + abs(scored.score)))
    end as model_objective_value,
    -- The rule has no order, so a limit cuts its selection at random.
    if(scored.policy = 'baseline', if(scored.is_rule_option, 1, null), model_objective_value)
        as objective_value
from scored
left join explored on scored.option_key = explored.option_key
