select
    coalesce(arm, offer) as arm,
    bool_or(arm is not null) as is_treatment_arm,
    round(favg(cost), 6) as cost,
    var_pop(cost) / count(cost) as variance
from {{ ref('int_contacts') }}
where
    is_control_arm is not true and coalesce(arm, offer) is not null
    and not (select settings.has_holdouts from {{ ref('stg_settings') }} as settings)
group by all
