{{ config(materialized='breakeven_view') }}

with planned as (
    select
        contact_key,
        list(campaign order by date, campaign) as campaigns
    from {{ omit_database(ref('plan')) }}
    group by contact_key
),

objectors as (
    select
        id,
        arg_min(reason, position) as reason
    from {{ omit_database(ref('int_unscored_people')) }}
    where exists (select 1 from {{ omit_database(ref('ml_allocations')) }})
    group by id
)

select
    people.id,
    people.response,
    people.status,
    coalesce(details.suppression_reason, people.reason) as reason,
    if(people.is_selected, people.arm, null) as offer,
    people.rank,
    people.p_response,
    people.expected_amount,
    people.expected_profit,
    people.expected_profit - coalesce(people.later_value, 0) as cash_profit,
    people.cost,
    spine.as_of_date,
    predictions.reasons as feature_reasons,
    planned.campaigns as planned_campaigns
from {{ omit_database(ref('ml_allocations')) }} as people
inner join {{ omit_database(ref('int_audience_details')) }} as details
    on people.contact_key = details.contact_key
inner join {{ omit_database(ref('int_contact_spine')) }} as spine
    on people.contact_key = spine.contact_key
inner join {{ omit_database(ref('ml_audience_predictions')) }} as predictions
    on
        people.contact_key = predictions.contact_key
        and people.response = predictions.response
        and people.arm is not distinct from predictions.arm
left join planned on people.contact_key = planned.contact_key

union all by name

select
    objectors.id,
    unnest(settings.responses) as response,
    'unscored' as status,
    objectors.reason
from objectors
cross join {{ omit_database(ref('stg_settings')) }} as settings
order by response, rank, id
