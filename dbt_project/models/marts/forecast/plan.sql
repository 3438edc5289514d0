select
    options.id,
    appeals.name as campaign,
    appeals.date,
    options.arm,
    options.p_response,
    options.expected_amount,
    options.expected_value,
    options.cost,
    options.later_value,
    options.expected_profit,
    options.contact_key
from {{ ref('ml_audience_options') }} as options
semi join {{ ref('ml_chosen_options') }} as chosen on options.option_key = chosen.option_key
inner join {{ ref('ml_appeals') }} as appeals on options.appeal = appeals.appeal
where appeals.name is not null and not options.is_holdout
order by appeals.appeal asc, options.expected_profit desc, options.contact_key asc
