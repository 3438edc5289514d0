{{ config(materialized='breakeven_view') }}

select * from {{ omit_database(ref('ml_model_comparison')) }}  -- noqa: AM04
