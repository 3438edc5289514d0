with reachable as (
    select
        *,
        1 as weight,
        -- A large audience is grouped into about 50,000 steps, far finer than the curve.
        -(rank // (select 1 + count(*) // 50000 from {{ ref('ml_allocations') }})) as score
    from {{ ref('ml_allocations') }}
    where is_reachable and not is_control
),

curve as (
    {{ select_cumulative_totals('reachable', ['response'], {
        'responses': 'p_response',
        'result': 'expected_value',
        'cost': 'cost',
        'profit': 'expected_profit',
    }, 200) }}
)

select * from curve
order by response, contact_share
