{{ config(materialized='breakeven_view') }}

with priced as (
    select
        predictions.model,
        predictions.response,
        predictions.split,
        contacts.contact_key,
        contacts.id,
        contacts.campaign,
        contacts.cluster_index,
        {{ list_priced_columns() }},
        predictions.arm,
        contacts.weight
    from {{ omit_database(ref('ml_held_out_predictions')) }} as predictions
    inner join {{ omit_database(ref('int_priced_contacts')) }} as contacts
        on predictions.contact_key = contacts.contact_key
    left join {{ omit_database(ref('int_offer_costs')) }} as offers on predictions.arm = offers.arm
)

select
    priced.*,
    coalesce(priorities.priority, priced.expected_profit, priced.expected_value) as score,
    {{ is_above_cutoff() }} as is_selected,
    outcomes.has_responded,
    outcomes.actual_amount,
    outcomes.actual_value,
    outcomes.actual_profit
from priced
inner join {{ omit_database(ref('ml_backtest_outcomes')) }} as outcomes
    on
        priced.contact_key = outcomes.contact_key
        and priced.response = outcomes.response
        and priced.arm is not distinct from outcomes.arm
left join {{ omit_database(ref('ml_alpha_priorities')) }} as priorities
    on
        priced.model = priorities.model
        and priced.split = priorities.split
        and priced.contact_key = priorities.contact_key
