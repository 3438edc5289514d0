-- depends_on: {{ ref('int_log_features') }}
{{ config(materialized='breakeven_view') }}
{% set has_log = get_recipe().log %}
{% set round_amounts = [1, 2, 3, 5] %}
{% for power in range(1, 12) %}
    {% for step in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5) %}
        {% do round_amounts.append((step * 10 ** power) | int) %}
    {% endfor %}
{% endfor %}

with base_amounts as (
    select
        allocations.id,
        allocations.contact_key,
        allocations.rank,
        prices.asks,
        {% if has_log %}
            -- A window's revenue may be several gifts, so the mean gift is used instead.
            if(
                settings.is_window_revenue,
                log_features.log_mean_amount, allocations.expected_amount
            ) as modeled_amount,
            coalesce(
                sqrt(modeled_amount * log_features.log_last_amount), allocations.expected_amount
            ) as amount
        {% else %}
            allocations.expected_amount as amount
        {% endif %}
    from {{ omit_database(ref('ml_allocations')) }} as allocations
    cross join {{ omit_database(ref('stg_settings')) }} as settings
    cross join {{ omit_database(ref('stg_prices')) }} as prices
    left join {{ omit_database(ref('int_log_features')) }} as log_features
        on allocations.contact_key = log_features.contact_key
    where allocations.is_selected and settings.has_asks
),

-- An amount rounds to a step from the geometric mean of that step and the previous one.
ask_ladder as (
    select
        step,
        coalesce(sqrt(amount::double * lag(amount) over (order by step)), 0) as lower_bound
    from unnest({{ round_amounts }}) with ordinality as ladder (amount, step)
),

ask_steps as (
    select
        base_amounts.*,
        low.step as step_1,
        greatest(middle.step, step_1 + 1) as step_2,
        greatest(high.step, step_2 + 1) as step_3
    from base_amounts
    {% for name in ('low', 'middle', 'high') %}
        asof join ask_ladder as {{ name }}
            on base_amounts.amount * base_amounts.asks[{{ loop.index }}] >= {{ name }}.lower_bound
    {% endfor %}
)

select
    id,
    {% for ask_number in (1, 2, 3) %}
        list_extract({{ round_amounts }}, step_{{ ask_number }}) as ask_{{ ask_number }},
    {% endfor %}
    contact_key
from ask_steps
order by rank
