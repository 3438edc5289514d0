{{ config(materialized='breakeven_view') }}

select * exclude (cluster_index)  -- noqa: AM04
from {{ omit_database(ref('ml_backtest_scores')) }}
