{# Return the first day of the fiscal year that holds the date `day`. It reads the row `settings`. #}
{% macro get_fiscal_year_start(day) -%}
    make_date(
        year({{ day }})
        - ((month({{ day }}), day({{ day }})) < (settings.fiscal_start_month, settings.fiscal_start_day))::int,
        settings.fiscal_start_month,
        settings.fiscal_start_day
    )
{%- endmacro %}
