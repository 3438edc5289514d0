with offers as (
    select * from {{ ref('int_offer_costs') }}
),

priced as (
    select
        nodes.*  -- noqa: AM04
        exclude (nodes.population, nodes.own_cost, nodes.own_value, nodes.result)
        replace (
            coalesce(nodes.mean_amount, nodes.own_value, prices.value) as mean_amount
        ),
        nodes.population * {{ compute_profit(
            convert_to_revenue('nodes.result', 'prices.value'),
            'coalesce(offers.cost, nodes.own_cost, ' ~ get_default_cost() ~ ')',
            'prices.margin'
        ) }} as profit
    from {{ ref('ml_fitted_trees') }} as nodes
    cross join {{ ref('stg_prices') }} as prices
    left join offers on nodes.arm = offers.arm
),

-- The arms' trees have the same leaves. Only the arm with the highest profit is kept.
best_arms as (
    select
        model,
        arm
    from priced
    where is_leaf
    group by model, arm
    qualify row_number() over (
        partition by model order by sum(greatest(profit, 0)) desc, sum(expected_value) desc, arm asc
    ) = 1
)

select priced.* from priced  -- noqa: AM04
inner join best_arms
    on priced.model = best_arms.model and priced.arm is not distinct from best_arms.arm
