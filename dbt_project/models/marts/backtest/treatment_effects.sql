with settings as (
    select * from {{ ref('stg_settings') }}
),

history as (
    -- The arms' shares can differ by campaign, so each arm is reweighted to the same campaign mix.
    select
        * replace (
            weight * sum(weight) over (partition by campaigns_ago)
            / sum(weight) over (partition by campaigns_ago, arm) as weight
        ),
        coalesce(actual_amount, {{ convert_to_revenue('response_bits', 'response_value') }})
            as result
    from {{ ref('int_priced_contacts') }}
    where role = 'history' and arm is not null
),

means as (
    select
        arm,
        is_control_arm,
        count(*) as people,
        sum(weight) as weight,
        weighted_avg(response_bits, weight) as response_rate,
        weighted_avg(result, weight) as mean_result
    from history
    group by arm, is_control_arm
),

cluster_errors as (
    select
        means.arm,
        sum(history.weight * (history.result - means.mean_result) / means.weight) as error
    from means
    inner join history on means.arm = history.arm
    group by means.arm, history.campaigns_ago, coalesce(history.cluster_index, history.contact_key)
),

arms as (
    select
        means.*,
        sum(cluster_errors.error ** 2) as variance
    from means
    inner join cluster_errors on means.arm = cluster_errors.arm
    group by all
)

select
    arms.arm,
    arms.is_control_arm,
    arms.people,
    arms.response_rate,
    if(settings.is_money, arms.mean_result, null) as mean_amount,
    {{ get_z90() }} * sqrt(arms.variance) as mean_reach,
    offers.cost,
    if(arms.is_control_arm, null, arms.mean_result - controls.mean_result) as effect,
    effect - {{ get_z90() }} * sqrt(arms.variance + controls.variance) as effect_low,
    effect + {{ get_z90() }} * sqrt(arms.variance + controls.variance) as effect_high
from arms
left join arms as controls on controls.is_control_arm
left join {{ ref('int_offer_costs') }} as offers on arms.arm = offers.arm
cross join settings
order by arms.is_control_arm desc, arms.arm asc
