{{ config(materialized='breakeven_view') }}

select * from {{ omit_database(ref('int_past_campaigns')) }}  -- noqa: AM04
