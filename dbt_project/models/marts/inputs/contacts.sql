{{ config(materialized='breakeven_view') }}

select * from {{ omit_database(ref('int_contacts')) }}  -- noqa: AM04
