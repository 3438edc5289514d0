{# What keeps this project apart from a host project that installs it as a package. #}

{#
    Resolve `name` in this package. dbt would prefer a host's model of the same name, such as
    `contacts`. The host's own models do not see this macro.
#}
{% macro ref(name) %}
    {% set model_name = varargs[0] if varargs else name %}
    {{ return(builtins.ref('breakeven', model_name, **kwargs)) }}
{% endmacro %}

{#
    Build in the target's schema when this is the root project. dbt dispatches only to the root
    project's macros and its own, so in a host project the host's rule names the schema.
#}
{% macro duckdb__generate_schema_name(custom_schema_name, node) -%}
    {{ target.schema }}
{%- endmacro %}

{#
    Return the YAML from which `breakeven.pipeline.staging.read_campaign` loads the campaign. The
    command gives all of it as `breakeven_command`. Otherwise the keys are the project's
    `vars: {breakeven: ...}` and then those of `--vars`, on top of the file that BREAKEVEN_CAMPAIGN
    names if this is the root project.
#}
{% macro format_campaign_source() %}
    {% set projects = var.packages_for_node() | list %}
    {{ return(toyaml(var('breakeven_command', none) or {
        'path': env_var('BREAKEVEN_CAMPAIGN', '') if project_name == 'breakeven' else '',
        'project_directory': projects[-1].project_root,
        'package_directory': projects[0].project_root,
        'command_line_keys': invocation_args_dict.get('vars', {}).get('breakeven'),
        'table_names': list_campaign_relations() | map(attribute='text') | list,
    })) }}
{% endmacro %}

{# Return the calls of `ref` and `source` among the campaign's keys, as `list_relation_calls` does. #}
{% macro list_campaign_relations() %}
    {# `var` alone would let one key in `--vars` hide all of the project's keys. #}
    {% set project_vars = (var.packages_for_node() | list)[-1].vars.to_dict() %}
    {{ return(list_relation_calls([project_vars.get('breakeven'), var('breakeven', none)])) }}
{% endmacro %}

{# Return each distinct text within `value` that is a call of `ref` or `source`, with its parts. #}
{% macro list_relation_calls(value) %}
    {% set calls = [] %}
    {% if value is string %}
        {% set name = "\\s*['\"]([^'\"]+)['\"]\\s*" %}
        {% set pattern = '(?:\\{\\{)?\\s*(ref|source)\\(' ~ name ~ '(?:,' ~ name ~ ')?\\)\\s*(?:\\}\\})?' %}
        {% set match = modules.re.fullmatch(pattern, value) %}
        {% if match %}
            {% set arguments = match.groups()[1:] | select | list %}
            {% do calls.append({'text': value, 'function': match[1], 'arguments': arguments}) %}
        {% endif %}
    {% elif value is iterable %}
        {% for item in (value.values() if value is mapping else value) %}
            {% do calls.extend(list_relation_calls(item)) %}
        {% endfor %}
    {% endif %}
    {{ return(calls | unique(case_sensitive=true, attribute='text') | list) }}
{% endmacro %}

{#
    Return the host's relation for `call`, an item of `list_relation_calls`. A `ref` that names no
    package means the host's own model, even if this package has one of that name.
#}
{% macro resolve_relation_call(call) %}
    {% set is_host_model = call.function == 'ref' and call.arguments | length == 1 %}
    {% set arguments = [project_name] + call.arguments if is_host_model else call.arguments %}
    {{ return(builtins[call.function](*arguments)) }}
{% endmacro %}
