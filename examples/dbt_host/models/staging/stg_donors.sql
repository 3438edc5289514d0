{{ config(materialized='ephemeral') }}

select
    "Donor ID" as donor_id,
    source,
    age,
    deceased
from {{ source('crm', 'donors') }}
