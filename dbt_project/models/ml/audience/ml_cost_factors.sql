-- depends_on: {{ ref('stg_campaign') }}
{{ config(materialized='breakeven_view') }}

select factors.cost_factor from unnest([0.5, 0.75, 1, 1.5, 2]) as factors (cost_factor)
where getvariable('cost') is null or factors.cost_factor = 1
