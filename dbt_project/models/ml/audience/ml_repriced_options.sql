{{ config(materialized='breakeven_view') }}

with options as (
    select * from {{ omit_database(ref('ml_audience_options')) }}
    where appeal = 0
),

offers as (
    select
        options.option_key,
        options.contact_key,
        options.response,
        options.arm,
        factors.cost_factor,
        coalesce(getvariable('cost')::double, factors.cost_factor * options.cost) as cost
    from options
    cross join {{ omit_database(ref('ml_cost_factors')) }} as factors
)

select
    offers.cost_factor,
    offers.option_key,
    {{ list_priced_columns() }}
from offers
inner join {{ omit_database(ref('ml_audience_predictions')) }} as predictions
    on
        offers.contact_key = predictions.contact_key
        and offers.response = predictions.response
        and offers.arm is not distinct from predictions.arm
inner join {{ omit_database(ref('int_priced_contacts')) }} as contacts
    on offers.contact_key = contacts.contact_key
