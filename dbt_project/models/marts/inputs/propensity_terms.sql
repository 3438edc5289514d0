{{ config(materialized='breakeven_view') }}

select * from {{ omit_database(ref('int_propensity_terms')) }}  -- noqa: AM04
