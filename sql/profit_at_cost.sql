-- The forecast for this audience at another cost or, with no audience, the backtest's result.
-- By default at several multiples of the campaign's cost; for one, --set cost=0.9.
with options as (
    select
        options.response,
        options.contact_key,
        options.arm,
        options.is_outside,
        options.is_holdout,
        options.random_uniform,
        repriced.cost_factor,
        repriced.cost,
        repriced.expected_profit,
        coalesce(options.household, options.random_uniform) as household,
        -- A baseline's selection and the alpha rule's ranking hold only at the run's own cost.
        repriced.cost = options.cost as is_run_cost,
        -- In the group of `baseline_share`, the rule selects at any cost, and has no order.
        coalesce(options.policy = 'baseline', false) as is_baseline,
        if(
            is_run_cost or is_baseline,
            options.objective_value is not null and not options.is_explored,
            repriced.expected_profit > 0
        ) as is_eligible,
        case
            when is_baseline and is_eligible then 'infinity'::double
            when is_run_cost then options.score
            else repriced.expected_profit
        end as new_score
    from ml_audience_options as options
    inner join ml_repriced_options as repriced on options.option_key = repriced.option_key
    where not options.is_suppressed
),

household_best_options as (
    select * from options
    qualify row_number() over (
        partition by response, cost_factor, household
        order by new_score desc, random_uniform asc, arm asc
    ) = 1
),

candidates as (
    select
        best.*,
        best.is_outside and not (best.is_eligible or best.is_baseline) as is_explorable,
        is_explorable and count(*) filter (where not best.is_holdout) over (
            partition by best.response, best.cost_factor, is_explorable
            order by best.random_uniform desc
            rows between unbounded preceding and 1 preceding
        ) < settings.explore as is_explored,
        if(best.is_eligible and not best.is_holdout, best.cost, null) as paid_cost
    from household_best_options as best
    cross join settings
),

-- The baseline's group gets at most its share of each limit, and the model's gets what remains.
funded_candidates as (
    select
        candidates.*,
        if(candidates.is_baseline, limits.baseline_share, null) as limit_share,
        (candidates.is_eligible or candidates.is_explored)
        and coalesce(
            count(candidates.paid_cost) over by_draw <= round(limit_share * limits.max_contacts),
            true
        )
        and coalesce(
            sum(candidates.paid_cost) over by_draw <= limit_share * limits.budget + 1e-6, true
        ) as is_candidate,
        (is_candidate and not candidates.is_holdout)::int as paid_count
    from candidates
    cross join int_limits as limits
    window
        by_draw as (
            partition by candidates.response, candidates.cost_factor, candidates.is_baseline
            order by candidates.household rows unbounded preceding
        )
),

audience_outcomes as (
    select
        candidates.response,
        candidates.cost_factor,
        candidates.cost,
        'forecast for this audience' as basis,
        1 as weight,
        candidates.expected_profit as net,
        candidates.is_candidate
        and coalesce(sum(candidates.paid_count) over by_rank <= limits.max_contacts, true)
        and coalesce(
            sum(candidates.paid_count * candidates.cost) over by_rank <= limits.budget + 1e-6, true
        ) as is_contacted
    from funded_candidates as candidates
    cross join int_limits as limits
    window
        by_rank as (
            partition by candidates.response, candidates.cost_factor
            order by
                candidates.is_baseline desc,
                candidates.is_explored desc,
                candidates.new_score
                / if(limits.budget is null, 1, greatest(candidates.cost, 1e-9)) desc,
                candidates.household asc
            rows unbounded preceding
        )
    -- The control group is selected like anybody else, and then left out.
    qualify not (is_contacted and candidates.is_holdout)
),

backtest_outcomes as (
    select
        backtest.response,
        factors.cost_factor,
        coalesce(getvariable('cost')::double, factors.cost_factor * backtest.cost) as new_cost,
        basis.basis,
        backtest.weight / coalesce(settings.repeats, 1) / basis.campaign_count as weight,
        backtest.actual_profit + backtest.cost - new_cost as net,
        backtest.expected_profit + backtest.cost > new_cost as is_contacted
    from scoring_backtest as backtest
    cross join settings
    cross join ml_backtest_basis as basis
    cross join ml_cost_factors as factors
    where not exists (select 1 from scores)
),

outcomes as (
    select * from audience_outcomes
    union all
    select * from backtest_outcomes
)

select
    response,
    round(avg(cost), 4) as cost,
    round(sum(weight * is_contacted::int))::bigint as contacts,
    round(sum(weight * net * is_contacted::int), 2) as profit,
    round(sum(weight * net), 2) as contact_all_profit,
    basis
from outcomes
where (select settings.is_money from settings)
group by response, cost_factor, basis
order by response, cost_factor
