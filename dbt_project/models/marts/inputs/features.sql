{{ config(materialized='breakeven_view') }}

select
    contacts.id,
    contacts.role,
    {% if get_settings().has_as_of %}
        contacts.as_of_date,
    {% endif %}
    used.* exclude (used.__key)  -- noqa: AM04
from {{ omit_database(ref('int_model_features')) }} as used
inner join {{ omit_database(ref('int_contact_spine')) }} as contacts
    on used.__key = contacts.contact_key
