with measures as (
    select
        backtest.model,
        backtest.response,
        backtest.weight,
        unnest(['p_response', 'expected_amount']) as measure,
        unnest([backtest.p_response, backtest.expected_amount]) as prediction
    from {{ ref('ml_backtest_scores') }} as backtest
    where backtest.model in (
        select fits.model from {{ ref('ml_fitted_models') }} as fits
        where fits.has_alpha
        union
        select comparison.model from {{ ref('ml_model_comparison') }} as comparison
        where comparison.is_scoring
    )
),

-- Thirty bins up to the 99th percentile; the last also takes what lies beyond.
widths as (
    select
        model,
        response,
        measure,
        greatest(quantile_disc(prediction, 0.99), 1e-9) / 30 as width
    from measures
    where prediction is not null
    group by all
),

bins as (
    select
        widths.*,
        least(floor(measures.prediction / widths.width), 29) as bin,
        sum(measures.weight) as weight
    from measures
    inner join widths
        on
            measures.model = widths.model
            and measures.response = widths.response
            and measures.measure = widths.measure
    group by all
)

select
    model,
    response,
    measure,
    bin * width as bin_low,
    (bin + 1) * width as bin_high,
    weight / sum(weight) over (partition by model, response, measure) as share
from bins
order by model, response, measure, bin
