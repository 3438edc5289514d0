{{ config(materialized='breakeven_view') }}

select * from {{ omit_database(ref('int_key_matches')) }}  -- noqa: AM04
