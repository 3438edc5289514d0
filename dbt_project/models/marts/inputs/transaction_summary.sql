{{ config(materialized='breakeven_view') }}

select * from {{ omit_database(ref('int_transaction_summary')) }}  -- noqa: AM04
