{# Cast a text column to its kind. `column` is its entry in the recipe. #}
{% macro cast_column(column, words) -%}
    {{ nullify_sentinels(parse_cell(column, words), column) }}
{%- endmacro %}

{#
    Return `value`, or null if it is one of `column.missing_values`, such as -999, or is a date
    outside `column.valid_years`.
#}
{% macro nullify_sentinels(value, column) -%}
    {%- if column.valid_years -%}
        {%- set value -%}
            case when extract(year from {{ value }}) between {{ column.valid_years | join(' and ') }} then {{ value }} end
        {%- endset -%}
    {%- endif -%}
    {%- if column.missing_values -%}
        case when {{ value }} not in (
            {%- for sentinel in column.missing_values -%}
                cast({{ quote_literal(sentinel) }} as {{ 'date' if column.kind == 'date' else 'double' }})
                {{- ', ' if not loop.last }}
            {%- endfor -%}
        ) then {{ value }} end
    {%- else -%}
        {{ value }}
    {%- endif -%}
{%- endmacro %}

{# Parse the text of `column` by its kind and format. Text that does not parse gives null. #}
{% macro parse_cell(column, words) -%}
    {%- set cell = quote_identifier(column.name) -%}
    {%- if column.kind == 'number' -%}
        {{ 'read_comma_number' if column.format == 'decimal_comma' else 'read_number' }}({{ cell }})
    {%- elif column.kind == 'date' and '%' in (column.format or '') -%}
        try_strptime({{ cell }}, {{ quote_literal(column.format) }})::date
    {%- elif column.kind == 'date' -%}
        read_date({{ cell }}, {{ column.format != 'month_first' }})
    {%- elif column.kind == 'flag' -%}
        {{ normalize_flag(cell, words) }}
    {%- else -%}
        {{ cell }}
    {%- endif -%}
{%- endmacro %}

{#
    Cast `column` as `cast_column` does, but raise an input error that names `file` for a cell that
    does not parse. This is for files that were not profiled in full.
#}
{% macro cast_column_strictly(column, words, file) -%}
    {%- set cell = quote_identifier(column.name) -%}
    {%- if column.kind in ('number', 'date') -%}
        coalesce({{ cast_column(column, words) }}, case when {{ is_present(cell, column, words) }}
            and {{ parse_cell(column, words) }} is null then error(
            {{ quote_literal('InputError: ' ~ file ~ ', column ') }} || quote_cell({{ quote_literal(column.name) }})
            || ', row ' || __row || ': ' || quote_cell({{ cell }})
            || ' is not a {{ column.kind }} like the others. Correct it or leave it blank.'
        ) end)
    {%- else -%}
        {{ cast_column(column, words) }}
    {%- endif -%}
{%- endmacro %}

{#
    Return a regular expression for the text of a number or a date, by `kind`, that matches no word
    and no impossible ISO date. It matches local spellings too, so that their cast fails loudly.
#}
{% macro get_value_pattern(kind) -%}
    {%- if kind == 'number' -%}
        ^[-+(]?[^0-9A-Za-z<>~ ]?[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?[%)]?$
    {%- else -%}
        {%- set day = '(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31' -%}
        {%- set leap_day = '([0-9]{2}(0[48]|[2468][048]|[13579][26])|2000)-02-29' -%}
        {%- set local_date = '[0-9]{1,2}[-/. ][0-9A-Za-z]{1,9}[-/. ][0-9]{2,4}|[0-9]{4}/[0-9/]{3,5}|[0-9]{8}' -%}
        ^([0-9]{4}-({{ day }})|{{ leap_day }}|{{ local_date }})([ T].*)?$
    {%- endif -%}
{%- endmacro %}

{# Cast a database's `column`, which is already typed except for its missing-value tokens. #}
{% macro cast_database_column(column, words) -%}
    {%- set cell = quote_identifier(column.name) -%}
    {%- set text = "nullif(trim_space(cast(" ~ cell ~ " as varchar)), '')" -%}
    {%- set cast_value = 'cast(' ~ cell ~ ' as ' ~ ('double' if column.kind == 'number' else 'date') ~ ')' -%}
    {%- if column.kind == 'flag' -%}
        {{ normalize_flag(text, words) }}
    {%- elif column.kind not in ('number', 'date') -%}
        {{ text }}
    {%- elif column.has_unlisted_words -%}
        case when regexp_matches({{ text }}, {{ quote_literal(get_value_pattern(column.kind)) }})
            then {{ nullify_sentinels(cast_value, column) }} end
    {%- elif column.has_missing_words -%}
        case when {{ is_present(text, column, words) }} then {{ nullify_sentinels(cast_value, column) }} end
    {%- else -%}
        {{ nullify_sentinels(cast_value, column) }}
    {%- endif -%}
{%- endmacro %}

{# Return the typed `column` as the text of a code, which is the same on every engine. #}
{% macro format_code(column) -%}
    {%- set cell = quote_identifier(column.name) -%}
    {{ 'cast(cast(floor(' ~ cell ~ ') as bigint) as varchar)' if column.kind == 'number' else cell }}
{%- endmacro %}

{# Select the recipe's columns of `source` from `relation`, each cast to its kind. #}
{% macro select_typed_columns(recipe, source, relation) -%}
    select
        __row
        {%- for column in recipe.columns if column.source == source %},
        {{ cast_column(column, recipe.words) }} as {{ quote_identifier(column.name) }}
        {%- endfor %}
    from {{ relation }}
{%- endmacro %}

{# Return the quoted name of the column of `source` that has `role`, or else `fallback`. #}
{% macro get_role_column(recipe, source, role, fallback) -%}
    {%- for column in recipe.columns if column.source == source and role in column.roles -%}
        {{ quote_identifier(column.name) }}
    {%- else -%}
        {{ fallback }}
    {%- endfor -%}
{%- endmacro %}

{% macro is_in_list(cell, uppercase_words) -%}
    upper({{ cell }}) in ({% for word in uppercase_words %}{{ quote_literal(word) }}{{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}

{% macro is_present(cell, column, words) -%}
    not {{ is_in_list(cell, words.missing) }}
    {%- for word in column.missing_words %} and {{ cell }} <> {{ quote_literal(word) }}{% endfor %}
{%- endmacro %}

{# Return 'yes' or 'no' for any spelling that `words` lists, and otherwise null. #}
{% macro parse_flag(cell, words) -%}
    case when {{ is_in_list(cell, words.yes) }} then 'yes' when {{ is_in_list(cell, words.no) }} then 'no' end
{%- endmacro %}

{# Return 'yes' or 'no' as `parse_flag` does, but keep other text as an unseen category. #}
{% macro normalize_flag(cell, words) -%}
    case when not {{ is_in_list(cell, words.missing) }} then coalesce({{ parse_flag(cell, words) }}, {{ cell }}) end
{%- endmacro %}

{#
    Return whether `cell` holds only -1, 0 and missing values among the rows of `partition`.
    Microsoft Access exports Yes as -1, while beside 1 it means no.
#}
{% macro is_access_flag(cell, partition) -%}
    bool_and(coalesce(try_cast({{ cell }} as double) in (-1, 0), is_missing({{ cell }})))
        over (partition by {{ partition }})
{%- endmacro %}

{#
    Return whether the label in `cell` is positive, or null if it is ambiguous. `positive_labels` is
    a SQL list; if it is empty, the label is parsed as a flag. `partition` groups the rows by the
    column that their labels came from.
#}
{% macro is_positive_label(cell, positive_labels, partition='null') -%}
    case
        when {{ is_access_flag(cell, partition) }} and not is_missing({{ cell }}) then list_contains(
            [
                if(try_cast(word as double) = -1, 'yes', read_flag(word))
                for word in if(len({{ positive_labels }}) > 0, {{ positive_labels }}, ['yes'])
            ],
            if(try_cast({{ cell }} as double) = -1, 'yes', 'no')
        )
        when len({{ positive_labels }}) > 0 and {{ cell }} is not null then list_contains(
            [coalesce(read_flag(word), fold(word)) for word in {{ positive_labels }}],
            coalesce(read_flag({{ cell }}), fold({{ cell }}))
        )
        when is_missing({{ cell }}) then false
        else read_flag({{ cell }}) = 'yes'
    end
{%- endmacro %}

{#
    Select the pairs of keys that differ only in spelling. `left_keys` and `right_keys` are queries
    of `source` and `key`. Letter case is significant for a source in which it alone distinguishes
    two keys of one side.
#}
{% macro select_misspelled_keys(left_keys, right_keys) -%}
    select left_only.source, left_only.key as our_key, right_only.key as their_key
    from (({{ left_keys }}) except ({{ right_keys }})) as left_only
    inner join (({{ right_keys }}) except ({{ left_keys }})) as right_only
        on left_only.source = right_only.source and upper(normalize_key(left_only.key)) = upper(normalize_key(right_only.key))
    where normalize_key(left_only.key) = normalize_key(right_only.key) or left_only.source not in (
        {%- for key_query in (left_keys, right_keys) %}
        select source from ({{ key_query }}) where not contains(key, '@') group by source
        having count(distinct key) > count(distinct upper(key))
        {{ 'union' if not loop.last }}
        {%- endfor %}
    )
{%- endmacro %}
