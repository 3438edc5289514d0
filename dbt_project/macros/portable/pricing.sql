{# Return the profit of a contact. It is the one definition, for forecasts, backtests and results. #}
{% macro compute_profit(revenue, cost, margin) -%}
    ({{ margin }} * {{ revenue }} - {{ cost }})
{%- endmacro %}

{# Return the profit with any `later_value`. A saved model compiles this to choose among offers. #}
{% macro compute_long_run_profit(revenue, cost, margin, later_value) -%}
    {{ compute_profit(revenue, cost, margin) }}{{ ' + ' ~ later_value if later_value }}
{%- endmacro %}

{# Return `outcome` in money. It is a count of responses where they have a `response_value`. #}
{% macro convert_to_revenue(outcome, response_value) -%}
    ({{ outcome }} * coalesce({{ response_value }}, 1))
{%- endmacro %}

{# Return what a row of `contacts` brings after the campaign, for the `responses` and `revenue` it adds. #}
{% macro compute_later_value(responses, revenue) -%}
    (contacts.later_each * {{ responses }} + contacts.later_share * {{ revenue }})
{%- endmacro %}

{#
    Return the factor that corrects a contact's expected `revenue` and `later_value` for the winner's
    curse. A person is selected for a prediction that is partly noise: most so near the cost, and
    where the training set's `relative_error` is large. The factor never takes a profit below zero, and is
    1 with no `relative_error`. docs/methods.md derives it.
#}
{% macro compute_selection_bias_factor(revenue, later_value, cost, margin, relative_error) -%}
    {%- if relative_error -%}
    {%- set total = '(' ~ revenue ~ ' + ' ~ later_value ~ ' / ' ~ margin ~ ')' -%}
    {%- set log_return = 'ln(' ~ margin ~ ' * ' ~ total ~ ' / ' ~ cost ~ ')' -%}
    {%- set variance = '2 * ' ~ relative_error ~ ' * ' ~ relative_error -%}
    case
        when {{ cost }} > 0 and {{ compute_profit(total, cost, margin) }} > 0
            then exp(-{{ variance }} * {{ log_return }} / ({{ log_return }} * {{ log_return }} + {{ variance }} + 0.09e0))
        else 1
    end
    {%- else -%}
    1
    {%- endif -%}
{%- endmacro %}

{# Return `new`, `lapsed` or `active`, by the days since a person's last payment of any kind. #}
{% macro choose_by_segment(recency_days, new, lapsed, active) -%}
    case
        when {{ recency_days }} is null then {{ new }}
        when {{ recency_days }} > {{ get_lapse_days() }} then {{ lapsed }}
        else {{ active }}
    end
{%- endmacro %}

{% macro get_lapse_days() %}730{% endmacro %}

{#
    List the priced columns of `predictions`, joined to their `contacts` and `offers`. The
    audience and the backtest both use it. The probability, and with it the revenue, is scaled by the
    share that a contact causes.
    `unconverted_probability` is the probability that no earlier appeal has earned the later value.
#}
{% macro list_priced_columns(unconverted_probability=1) -%}
    {%- set probability = 'least(contacts.prompted_share * predictions.p_response, 1)' -%}
    {%- set revenue = convert_to_revenue('contacts.prompted_share * predictions.expected_value', 'contacts.response_value') -%}
    {%- set responses = 'coalesce(predictions.response_uplift, ' ~ probability ~ ')' -%}
    {%- set later_value = compute_later_value(responses, revenue) ~ ' * ' ~ unconverted_probability -%}
    {%- set cost = 'coalesce(offers.cost, contacts.cost)' -%}
    {%- set margin = 'contacts.margin' -%}
    {%- set correction = ' * ' ~ compute_selection_bias_factor(
        revenue, 'coalesce(' ~ later_value ~ ', 0)', cost, margin, 'predictions.relative_error'
    ) -%}
    {{ probability ~ correction }} as p_response,
    coalesce(predictions.expected_amount, contacts.response_value) as expected_amount,
    {{ revenue ~ correction }} as expected_value,
    {{ cost }} as cost,
    {{ later_value ~ correction }} as later_value,
    {{ compute_long_run_profit(revenue ~ correction, cost, margin, 'coalesce(' ~ later_value ~ correction ~ ', 0)') }}
        as expected_profit
{%- endmacro %}

{# Return whether a row of `priced` is above the contact cutoff. A plain ranking has no cutoff. #}
{% macro is_above_cutoff() -%}
    (score > 0 or (priced.expected_profit is null and priced.arm is null))
{%- endmacro %}

{#
    Select the columns of `score` and `export`, from a `relation` of a saved model's keys and `outputs`.

    Where the model has suppression rules, somebody who is not contactable is priced as one who cannot
    respond. A null would not do, since PostgreSQL and Snowflake put nulls first in a descending order.
#}
{% macro select_priced_scores(metadata, outputs, relation) -%}
    {%- set prices = metadata.prices -%}
    {%- set roles = metadata.recipe.columns | map(attribute='roles') | sum(start=[]) -%}
    {%- set cost = '__cost' if 'cost' in roles else to_double_literal(prices and prices.cost) -%}
    {%- if prices and prices.offer_costs %}
    {%- set cost %}case arm_number
        {%- for offer_cost in prices.offer_costs %} when {{ loop.index }} then {{ to_double_literal(offer_cost) }}{% endfor %} end
    {%- endset %}
    {%- endif -%}
    {%- set response_value = '__value' if 'value' in roles else to_double_literal(prices and prices.value) -%}
    {%- set margin = to_double_literal(prices and prices.margin) -%}
    {%- set is_withheld = '__reason is not null' if metadata.suppression -%}
    select
        __id as id
        {%- for suffix in metadata.suffixes %}
        {%- set probability = quote_identifier('p_response' ~ suffix) %}
        {%- set amount = quote_identifier('expected_amount' ~ suffix) %}
        {%- set revenue = convert_to_revenue(quote_identifier('expected_value' ~ suffix), response_value) %}
        {%- set later_value = quote_identifier('later_value' ~ suffix) if 'later_value' ~ suffix in outputs %}
        {%- set relative_error = prices and prices.errors and prices.errors[loop.index0] %}
        {%- set correction = ' * ' ~ compute_selection_bias_factor(
            revenue, later_value or 0, cost, margin, to_double_literal(relative_error)
        ) if relative_error else '' %},
        {{ probability ~ correction }} as {{ probability }}
        {%- if prices or not suffix %},
        {{ amount if 'expected_amount' ~ suffix in outputs else response_value }} as {{ amount }},
        {%- if later_value %}
        {{ later_value ~ correction }} as {{ later_value }},
        {%- endif %}
        {%- if prices %}
        {{ compute_long_run_profit(revenue ~ correction, cost, margin, later_value and later_value ~ correction) }}
        {%- else %}
        {{ to_double_literal(none) }}
        {%- endif %}
            as {{ quote_identifier('expected_profit' ~ suffix) }}
        {%- endif %}
        {%- if metadata.arms %},
        {{ revenue ~ correction }} as expected_value,
        case
            {%- if is_withheld %} when {{ is_withheld }} then null{% endif %}
            {%- for arm in metadata.arms %} when arm_number = {{ loop.index }} then {{ quote_literal(arm) }}{% endfor %}
        end as arm
        {%- endif %}
        {%- endfor %},
        __status as suppression_status,
        __reason as suppression_reason
    from {% if is_withheld %}(
        select
            __id, __cost, __value, __status, __reason
            {%- for name in outputs %},
            {%- set output = quote_identifier(name) %}
            {{ output if name == 'arm_number' else 'case when ' ~ is_withheld ~ ' then 0e0 else ' ~ output ~ ' end' }} as {{ output }}
            {%- endfor %}
        from {{ relation }}
    ) as __screened{% else %}{{ relation }}{% endif %}
{%- endmacro %}
