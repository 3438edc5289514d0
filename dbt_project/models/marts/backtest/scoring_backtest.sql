{{ config(materialized='breakeven_view') }}

with scoring as (
    select model from {{ omit_database(ref('ml_model_comparison')) }}
    where is_scoring
)

select backtest.* exclude (backtest.cluster_index)  -- noqa: AM04
from {{ omit_database(ref('ml_backtest_scores')) }} as backtest
where backtest.model in (select scoring.model from scoring)
