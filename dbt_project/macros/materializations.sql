{#
    The package's own materializations. dbt's build under a temporary name and then rename, which
    takes longer than most of these models do. These replace the relation in one statement.
#}
{% materialization breakeven_table, adapter='duckdb', supported_languages=['sql', 'python'] %}
    {% set relation = start_build('table') %}
    {# dbt submits a Python model only from the materialization itself. #}
    {% call statement('main', language=model.language, auto_begin=false) -%}
        {{ format_python_model(relation) if model.language == 'python' else format_sql_model(relation) }}
    {%- endcall %}
    {{ return(finish_build(relation)) }}
{% endmaterialization %}

{% materialization breakeven_view, adapter='duckdb' %}
    {% set relation = start_build('view') %}
    {% call statement('main', auto_begin=false) %}{{ format_sql_model(relation) }}{% endcall %}
    {{ return(finish_build(relation)) }}
{% endmaterialization %}

{# Run the current model's pre-hooks, and return its relation, as a `relation_type`. #}
{% macro start_build(relation_type) %}
    {% do execute_hooks(pre_hooks) %}
    {# The command starts from an empty warehouse whenever a model's type can have changed. #}
    {% set existing_relation = load_cached_relation(this) if not var('breakeven_command', none) %}
    {% if existing_relation and existing_relation.type != relation_type %}
        {% do run_query('drop ' ~ existing_relation.type ~ ' ' ~ this) %}
    {% endif %}
    {{ return(this.incorporate(type=relation_type)) }}
{% endmacro %}

{# Store the comments of `relation`, run the post-hooks, and return a materialization's result. #}
{% macro finish_build(relation) %}
    {% do write_comments(relation) if config.persist_relation_docs() %}
    {% do execute_hooks(post_hooks) %}
    {{ return({'relations': [relation]}) }}
{% endmacro %}

{#
    Return the statement that makes the functions and the landed views visible. It affects only the
    current model's cursor, which dbt closes after the model.
#}
{% macro format_search_path() -%}
    set search_path = {{ quote_literal(this.without_identifier()) }}
{%- endmacro %}

{% macro format_sql_model(relation) -%}
    {{ format_search_path() }};
    create or replace {{ relation.type }} {{ relation }} as {{ compiled_code }}
{%- endmacro %}

{% macro format_python_model(relation) -%}
{{ compiled_code }}

from breakeven.pipeline.python_models import adapt_model, build_materializer

model = adapt_model(model, {{ tojson(format_search_path()) }})
materialize = build_materializer({{ tojson(relation | string) }})
{%- endmacro %}

{# Run the `hooks` that a host project sets on this package's models. No transaction is open. #}
{% macro execute_hooks(hooks) %}
    {% for hook in hooks %}
        {% set query = render(hook.sql) | trim %}
        {% do run_query(query) if query %}
    {% endfor %}
{% endmacro %}

{#
    Store the current model's descriptions as comments on `relation`. dbt's `persist_docs` would
    list the whole catalog's columns twice, and commit each comment separately.
#}
{% macro write_comments(relation) %}
    {% set names = run_query('select column_name from (describe ' ~ relation ~ ')').columns[0] %}
    {% call statement(auto_begin=false) %}
        begin;
        comment on {{ relation.type }} {{ relation }} is {{ quote_literal(model.description) }};
        {% for name in names if name in model.columns %}
            comment on column {{ relation }}.{{ quote_identifier(name) }}
                is {{ quote_literal(model.columns[name].description) }};
        {% endfor %}
        commit
    {% endcall %}
{% endmacro %}
