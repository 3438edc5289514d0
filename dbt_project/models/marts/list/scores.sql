{{ config(materialized='breakeven_view') }}

select
    allocations.id,
    allocations.response,
    allocations.p_response,
    allocations.expected_amount,
    allocations.expected_value,
    allocations.cost,
    allocations.later_value,
    allocations.expected_profit,
    allocations.arm,
    allocations.rank,
    allocations.is_selected,
    allocations.is_control,
    allocations.is_suppressed,
    allocations.is_housemate,
    allocations.is_outside,
    allocations.is_explored,
    allocations.policy,
    predictions.reasons,
    allocations.contact_key
from {{ omit_database(ref('ml_allocations')) }} as allocations
inner join {{ omit_database(ref('ml_audience_predictions')) }} as predictions
    on
        allocations.contact_key = predictions.contact_key
        and allocations.response = predictions.response
        and allocations.arm is not distinct from predictions.arm
order by allocations.response, allocations.rank
