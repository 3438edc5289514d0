-- depends_on: {{ ref('int_later_rates') }}
-- depends_on: {{ ref('int_log_features') }}
-- depends_on: {{ ref('stg_recipe') }}
{{ config(materialized='breakeven_view') }}
{% set is_learned = get_settings().later_days %}

select
    contacts.* exclude (contacts.cost, contacts.response_value, contacts.later_each),  -- noqa: AM04
    coalesce(contacts.cost, offers.cost, {{ get_default_cost() }}) as cost,
    coalesce(contacts.response_value, prices.value) as response_value,
    {{ 'rates' if is_learned else 'contacts' }}.later_each,
    {{ 'rates.later_share' if is_learned else 0 }} as later_share,
    prices.margin,
    incrementality.prompted_share
from {{ omit_database(ref('int_modeled_contacts')) }} as contacts
cross join {{ omit_database(ref('stg_prices')) }} as prices
cross join {{ omit_database(ref('int_incrementality')) }} as incrementality
left join {{ omit_database(ref('int_offer_costs')) }} as offers on contacts.offer = offers.arm
{% if is_learned %}
    left join {{ omit_database(ref('int_log_features')) }} as log_features
        on contacts.contact_key = log_features.contact_key
    inner join {{ omit_database(ref('int_later_rates')) }} as rates
        on
            rates.lifecycle_segment = {{ choose_by_segment(
                get_payment_recency(), "'new'", "'lapsed'", "'active'"
            ) }}
{% endif %}
