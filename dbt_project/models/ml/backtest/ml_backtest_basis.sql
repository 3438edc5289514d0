{{ config(materialized='breakeven_view') }}

select
    greatest(count(distinct backtest.campaign), 1) as campaign_count,
    case
        when settings.repeats is not null
            then format('backtest, per test set of {:.0f}%', 100 * settings.test_share)
        when campaign_count > 1
            then format('backtest, per campaign (mean of {})', campaign_count)
        else 'backtest, one past campaign'
    end as basis
from {{ omit_database(ref('ml_backtest_scores')) }} as backtest
cross join {{ omit_database(ref('stg_settings')) }} as settings
group by settings.repeats, settings.test_share
