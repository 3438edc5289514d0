{{ config(materialized='view') }}

select * from {{ in_this_file(ref('int_propensity_contacts')) }}  -- noqa: AM04
