{# User-supplied text reaches SQL only through `quote_identifier` and `quote_literal`. #}
{% macro quote_identifier(name) -%}
    "{{ name | replace('"', '""') }}"
{%- endmacro %}

{% macro quote_literal(text) -%}
    {%- if text is none %}null{% else %}'{{ text | replace("'", "''") }}'{% endif -%}
{%- endmacro %}

{# Prefix `value` with an apostrophe if a spreadsheet would evaluate it as a formula. #}
{% macro escape_formula(value) -%}
    regexp_replace({{ value }}, '{{ get_formula_pattern() }}', '''\1')
{%- endmacro %}

{% macro get_formula_pattern() %}^([=+@\t\r-]){% endmacro %}

{# Return `value` as a SQL double that round-trips exactly, or a typed null for none. #}
{% macro to_double_literal(value) -%}
    cast({{ 'null' if value is none else '%.17e' | format(value) }} as double)
{%- endmacro %}

{# Return the name of the view of the input table `name`, which `stg_inputs` creates. #}
{% macro to_landed_view(name) -%}
    {{ quote_identifier('landed__' ~ name) }}
{%- endmacro %}

{#
    Return `name`, or `name_2`, `name_3` and so on if it is in `taken_names`. A numbered name avoids
    `reserved_names` too. Both lists are in lower case, since identifiers ignore letter case.
#}
{% macro get_unused_name(name, taken_names, reserved_names) -%}
    {%- if name | lower in taken_names -%}
        {%- set all_names = taken_names + reserved_names -%}
        {%- for number in range(2, all_names | length + 2) if (name ~ '_' ~ number) | lower not in all_names -%}
            {{ name ~ '_' ~ number if loop.first }}
        {%- endfor -%}
    {%- else -%}
        {{ name }}
    {%- endif -%}
{%- endmacro %}
