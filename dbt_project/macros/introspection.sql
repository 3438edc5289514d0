{# Compile-time queries. Each is empty until its relation exists, so a fresh clone compiles. #}

{# Return whether `relation` exists. It always does under the command, which skips the slow lookup. #}
{% macro is_built(relation) %}
    {{ return(execute and (var('breakeven_command', none) or load_relation(relation))) }}
{% endmacro %}

{# Return the recipe before feature screening: all columns, the joins, the log and its features. #}
{% macro get_recipe() %}
    {% set query %}select recipe from {{ ref('stg_recipe') }}{% endset %}
    {% if not is_built(ref('stg_recipe')) %}
        {{ return({'columns': [], 'joins': [], 'made_joins': [], 'features': []}) }}
    {% endif %}
    {{ return(fromjson(run_query(query)[0][0])) }}
{% endmacro %}

{# Return the rows of the small table `relation` that meet `where`, as a list of dicts. #}
{% macro get_rows(relation, where='true', order_by='position') %}
    {% if not is_built(relation) %}
        {{ return([]) }}
    {% endif %}
    {% set query %}
        select coalesce(to_json(list(t order by {{ order_by }})), '[]')::varchar
        from {{ relation }} as t
        where {{ where }}
    {% endset %}
    {{ return(fromjson(run_query(query)[0][0])) }}
{% endmacro %}

{# Return the single row of `stg_settings` as a dict. #}
{% macro get_settings() %}
    {{ return(get_rows(ref('stg_settings'), order_by='seed') | first | default({})) }}
{% endmacro %}
