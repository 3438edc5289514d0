{# Return the reason for leaving out a column that may reveal the SQL value `special_category`. #}
{% macro describe_special_category(special_category) -%}
    'may reveal ' || {{ special_category }} || ', so it is used only if named under keep'
{%- endmacro %}

{#
    List the columns that unpivot `features` of the relation `candidates` to a row for each: its
    `position`, and its value as `value_name`, cast to `value_type`.
#}
{% macro list_unpivoted_columns(features, value_name, value_type='varchar') -%}
    unnest({{ features | map(attribute='position') | list }}::int[]) as position,
    unnest([
        {%- for feature in features %}
        candidates.{{ quote_identifier(feature.feature_name) }}::{{ value_type }},
        {%- endfor %}
    ]::{{ value_type }}[]) as {{ value_name }}
{%- endmacro %}
