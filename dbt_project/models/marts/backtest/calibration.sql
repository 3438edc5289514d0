with settings as (
    select * from {{ ref('stg_settings') }}
),

backtest as (
    select
        * exclude (score),
        expected_value as score
    from {{ ref('scoring_backtest') }}
),

deciles as (
    {{ select_decile_totals('backtest', ['model', 'response'], {
        'expected_responses': 'p_response',
        'responses': 'has_responded::int',
        'expected': 'expected_value',
        'actual': 'actual_value',
        'squared_error': 'weight * (actual_value - expected_value) ** 2',
        'min_variance': 'expected_value ** 2 * (1 - p_response) / greatest(p_response, 1e-9)',
    }) }}
)

select
    deciles.model,
    deciles.response,
    deciles.decile,
    deciles.people / coalesce(settings.repeats, 1) as people,
    deciles.expected_responses / deciles.people as expected_rate,
    incrementality.prompted_share * deciles.responses / deciles.people as actual_rate,
    deciles.expected / deciles.people as expected_value,
    deciles.actual / deciles.people as actual_value,
    -- A decile with no responders has no sample variance, so the binomial variance is a floor.
    sqrt(greatest(deciles.squared_error, deciles.min_variance, 0) * {{ get_variance_inflation() }})
    / deciles.people as standard_error
from deciles
cross join settings
cross join {{ ref('int_incrementality') }} as incrementality
order by deciles.response, deciles.decile
