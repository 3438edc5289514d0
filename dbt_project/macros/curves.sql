{# Return the standard normal quantile of a two-sided 90% interval. #}
{% macro get_z90() %}1.6448536269514722e0{% endmacro %}

{#
    Return the factor by which repeated splits inflate a total's variance: they test the same person
    several times, which adds no information. The query must join `settings`.
#}
{% macro get_variance_inflation() -%}
    (1 + coalesce((settings.repeats - 1) * settings.test_share, 0))
{%- endmacro %}

{#
    Select the cumulative weighted totals of `measures` (name: expression) at `point_count` equal
    steps of depth through `relation`, by descending `score`, for each group of `keys`.

    Rows with equal scores form one step, and a depth inside a step is interpolated linearly, so no
    curve depends on row order. `relation` has `weight`, `score` and the `keys`.
#}
{% macro select_cumulative_totals(relation, keys, measures, point_count=100) -%}
    with score_groups as (
        select
            {{ keys | join(', ') }},
            score,
            sum(weight) as people,
            {%- for name, value in measures.items() %}
            sum(weight * ({{ value }})) as {{ name }},
            {%- endfor %}
        from {{ relation }}
        group by all
    ),

    cumulative as (
        select
            *,
            sum(people) over by_depth - people as people_before,
            {%- for name in measures %}
            sum({{ name }}) over by_depth - {{ name }} as {{ name }}_before,
            {%- endfor %}
        from score_groups
        window by_depth as (
            partition by {{ keys | join(', ') }} order by score desc rows unbounded preceding
        )
    ),

    depths as (
        select
            totals.*,
            grid.point / {{ point_count }} as contact_share,
            totals.people * contact_share as contacts
        from (select {{ keys | join(', ') }}, sum(people) as people from score_groups group by all) as totals
        cross join range({{ point_count + 1 }}) as grid (point)
    )

    select
        {%- for key in keys %}
        depths.{{ key }},
        {%- endfor %}
        depths.contact_share,
        depths.contacts,
        {%- for name in measures %}
        cumulative.{{ name }}_before
            + cumulative.{{ name }} * (depths.contacts - cumulative.people_before) / cumulative.people
            as {{ name }},
        {%- endfor %}
    from depths
    asof join cumulative
        on {% for key in keys %}depths.{{ key }} = cumulative.{{ key }} and {% endfor -%}
        depths.contacts >= cumulative.people_before
{%- endmacro %}

{# Select the weighted totals of `measures` within each decile of `score`; 1 is the highest. #}
{% macro select_decile_totals(relation, keys, measures) -%}
    select
        {{ keys | join(', ') }},
        round(10 * contact_share)::int as decile,
        contacts - lag(contacts) over by_depth as people,
        {%- for name in measures %}
        {{ name }} - lag({{ name }}) over by_depth as {{ name }},
        {%- endfor %}
    from ({{ select_cumulative_totals(relation, keys, measures, 10) }}) as cumulative
    window by_depth as (partition by {{ keys | join(', ') }} order by contact_share)
    qualify decile > 0
{%- endmacro %}

{#
    Select KDD Cup 1998's summary statistics of the selected rows' net profit, for each group of
    `keys`. `relation` has `net`, `weight` and `is_selected`.
#}
{% macro summarize_net_profit(relation, keys) -%}
    select
        {%- for key in keys %}
        {{ key }},
        {%- endfor %}
        coalesce(sum(weight) filter (is_selected), 0) as contacts,
        min(net) filter (is_selected) as least_net,
        sum(weight * net) filter (is_selected) / contacts as mean_net,
        sqrt(
            greatest(sum(weight * net * net) filter (is_selected) - contacts * mean_net ** 2, 0)
            / if(contacts > 1, contacts - 1, null)
        ) as net_deviation,
        max(net) filter (is_selected) as greatest_net,
        coalesce(sum(weight * net) filter (is_selected), 0) as profit,
        100 * profit / sum(weight * net) filter (net > 0) as percent_of_possible
    from {{ relation }}
    group by all
{%- endmacro %}
