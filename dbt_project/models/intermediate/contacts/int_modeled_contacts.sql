{{ config(materialized='breakeven_view') }}

select
    contacts.*  -- noqa: AM04
    replace (coalesce(gifts.usual_amount, contacts.actual_amount) as actual_amount)
from {{ omit_database(ref('int_contacts')) }} as contacts
left join {{ omit_database(ref('int_exceptional_gifts')) }} as gifts
    on contacts.contact_key = gifts.contact_key
