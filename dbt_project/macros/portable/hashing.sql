{# Return a pseudo-random number, uniform from 0 to 1, that depends only on `text`. #}
{% macro hash_uniform(text) %}md5_number_lower({{ text }}) / 2 ** 64{% endmacro %}
