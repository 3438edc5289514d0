{{ config(materialized='breakeven_view') }}

with settings as (
    select * from {{ omit_database(ref('settings')) }}
),

audience_rows as (
    select
        audience.contact_key,
        audience.response,
        1.0 as weight,
        audience.is_selected,
        audience.p_response,
        audience.expected_value,
        audience.cost,
        audience.p_response as responses,
        if(
            not settings.has_control,
            audience.expected_value, audience.p_response * audience.expected_amount
        ) as gifts,
        audience.expected_value as amount,
        audience.expected_profit as profit
    from {{ omit_database(ref('ml_allocations')) }} as audience
    cross join settings
),

-- A chosen baseline has its own selection and its own arm, not the scoring model's.
backtest_rows as (
    select
        backtest.contact_key,
        backtest.response,
        backtest.p_response,
        backtest.expected_value,
        backtest.weight / coalesce(settings.repeats, 1) as weight,
        if(chosen.is_baseline, chosen.model <> 'contact_none', backtest.is_selected) as is_selected,
        coalesce(chosen.arm, backtest.arm) as arm
    from {{ omit_database(ref('scoring_backtest')) }} as backtest
    inner join {{ omit_database(ref('ml_model_comparison')) }} as chosen
        on backtest.response = chosen.response and chosen.is_chosen
    cross join settings
    where not exists (select 1 from audience_rows)
)

select * from audience_rows
union all by name
select
    backtest_rows.* exclude (backtest_rows.arm),  -- noqa: AM04
    outcomes.cost,
    -- Only the people who received an arm contribute to its responses.
    outcomes.has_responded::int * greatest(arms.effect_weight, 0) * contacts.prompted_share
        as responses,
    outcomes.actual_amount * greatest(arms.effect_weight, 0) * contacts.prompted_share as gifts,
    outcomes.actual_value as amount,
    outcomes.actual_profit as profit
from backtest_rows
inner join {{ omit_database(ref('ml_backtest_outcomes')) }} as outcomes
    on
        backtest_rows.contact_key = outcomes.contact_key
        and backtest_rows.response = outcomes.response
        and backtest_rows.arm is not distinct from outcomes.arm
inner join {{ omit_database(ref('int_priced_contacts')) }} as contacts
    on backtest_rows.contact_key = contacts.contact_key
inner join {{ omit_database(ref('ml_arm_weights')) }} as arms
    on
        contacts.campaigns_ago = arms.campaigns_ago
        and contacts.arm is not distinct from arms.received_arm
        and backtest_rows.arm is not distinct from arms.arm
