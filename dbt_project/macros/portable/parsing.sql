{#
    Create the DuckDB functions that parse one cell of text. Each parser returns null for text that
    it cannot parse. `words` holds the recipe's tokens for missing, yes and no.
#}
{% macro create_functions(words) %}
{% set currency = '(?:[A-Z]{0,2}\\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD|NZD|SEK|NOK|DKK|kr|zł)' %}
{% set space = '[ \\x{a0}\\x{202f}]' %}
{% set thousands = '[1-9]\\d{0,2}(?:(?:[,’\\x{27}]|' ~ space ~ ')\\d{3})+' %}
{% set lakhs = '[1-9]\\d?(?:,\\d{2})+,\\d{3}' %}
{% set number_pattern = '(?:\\d+|' ~ thousands ~ '|' ~ lakhs ~ ')(?:\\.\\d+-?)?|\\.\\d+|\\d{1,4}-' %}

create or replace macro is_missing(cell) as cell is null or {{ is_in_list('cell', words.missing) }};

create or replace macro read_formatted_number(cell) as case
    when regexp_full_match(
        cell,
        '[-+−(]?{{ space }}*{{ currency }}?{{ space }}*[-+−(]?(?:{{ number_pattern }})'
        || '\)?{{ space }}*(?:{{ currency }}|%)?\)?'
    ) and contains(cell, '(') = contains(cell, ')')
        then try_cast(regexp_replace(cell, '[^\d.]', '', 'g') as double)
            * if(regexp_matches(cell, '[-−(]'), -1, 1) / if(contains(cell, '%'), 100, 1)
    -- A spreadsheet's accounting format writes zero as a dash.
    when regexp_full_match(cell, '{{ currency }}{{ space }}*-|-{{ space }}*{{ currency }}') then 0
end;

-- The built-in cast is fast, but also accepts 'nan' and 'inf'.
create or replace macro read_number(cell) as coalesce(
    case when isfinite(try_cast(cell as double)) then try_cast(cell as double) end,
    read_formatted_number(cell)
);

create or replace macro read_comma_number(cell) as read_number(translate(cell, '.,', ',.'));

-- Whether a cast to a number would lose information: 02134, 12E3, a card or telephone number.
create or replace macro is_code(cell) as regexp_matches(cell, '^0\d+$|^\d+[eE]\d+$|_|^\+\d{8}|^\d{16}');

create or replace macro read_flag(cell) as {{ parse_flag('cell', words) }};

-- Strip a date's weekday, time of day and ordinal suffixes, and separate its parts with dashes.
create or replace macro to_dashed_date(cell) as trim(regexp_replace(regexp_replace(
    cell,
    '^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[T ,]+\d{1,2}:\d{2}.*$|(\d)(?:st|nd|rd|th)\b|(sep)t\b',
    '\1\2', 'gi'
), '[-/., ]+', '-', 'g'), '-');

-- Two-digit years run from 1940 to 2039: a donor file holds birthdays.
create or replace macro read_short_year(day) as
    if(year(day) >= 2040, day - interval 100 year, day);

create or replace macro read_dashed_date(day, is_day_first) as cast(case
    when regexp_full_match(day, '(19|20)\d{6}') then try_strptime(day, '%Y%m%d')
    when regexp_full_match(day, '\d{6}') then read_short_year(try_strptime(day, '%y%m%d'))
    when regexp_full_match(day, '[2-5]\d{4}') then date '1899-12-30' + try_cast(day as int)
    when regexp_full_match(day, '(19|20)\d\d-\w+(-\d\d?)?')
        then try_strptime(day, ['%Y-%m-%d', '%Y-%b-%d', '%Y-%B-%d', '%Y-%m'])
    when regexp_full_match(day, '\d\d?-\d\d?-\d{4}')
        then if(is_day_first, try_strptime(day, '%d-%m-%Y'), try_strptime(day, '%m-%d-%Y'))
    when regexp_full_match(day, '\d\d?-\d\d?-\d\d') then read_short_year(
        if(is_day_first, try_strptime(day, '%d-%m-%y'), try_strptime(day, '%m-%d-%y'))
    )
    when regexp_matches(day, '[A-Za-z]{3}.*-\d{4}$')
        then try_strptime(day, ['%d-%b-%Y', '%d-%B-%Y', '%b-%d-%Y', '%B-%d-%Y', '%b-%Y', '%B-%Y'])
    when regexp_matches(day, '[A-Za-z]{3}.*-\d\d$')
        then read_short_year(try_strptime(day, ['%d-%b-%y', '%d-%B-%y', '%b-%d-%y', '%B-%d-%y']))
end as date);

-- The one-item list makes DuckDB evaluate to_dashed_date once, not once for each format.
create or replace macro read_date(cell, is_day_first) as case
    when cell like '____-__-__' or cell like '____-__-__ %' or cell like '____-__-__T%'
        then try_cast(left(cell, 10) as date)
    else list_transform([to_dashed_date(cell)], lambda day: read_dashed_date(day, is_day_first))[1]
end;

create or replace macro normalize_key(cell) as {{ build_normalized_key('cell') }};

-- Quote and truncate a cell for a message.
create or replace macro quote_cell(cell) as '''' || left(cell, 60) || '''';
{% endmacro %}
