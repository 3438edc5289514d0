-- One row of statistics for each column. The table `cells` counts each column's distinct cells.
with numbers as (
    select
        *,
        is_missing(cell) as is_missing,
        read_flag(cell) as flag,
        read_number(cell) as point_number
    from cells
),

parsed as (
    select
        *,
        case
            when
                contains(cell, ',') or (contains(cell, '.') and point_number is null)
                or regexp_matches(cell, '\.\d{3}\D*$') then read_comma_number(cell)
            when not contains(cell, '.') then point_number
        end as comma_number,
        not is_formatted and (is_date or (
            regexp_matches(cell, '\d')
            and (point_number is null or length(cell) = 8 or is_named_as_date)
        )) as may_be_date,
        if(may_be_date, read_date(cell, true), formatted_date) as day_first_date,
        if(may_be_date, read_date(cell, false), formatted_date) as month_first_date
    from numbers
),

classified as (
    select
        *,
        { 'row': first_row, 'cell': cell, 'row_count': row_count } as example,
        -- 'unknown' and 'about 12' are words. 'A12' may be a code, and '1/13/24' a mistyped date.
        -- A cell that is neither missing nor a word counts as numeric.
        not is_missing and coalesce(point_number, comma_number) is null
        and coalesce(day_first_date, month_first_date) is null
        and not (regexp_matches(cell, '\d') and regexp_full_match(cell, '[\w.,/:-]+')) as is_word,
        not is_missing and not is_word as is_numeric,
        coalesce(point_number, comma_number) as number,
        list_contains(getvariable('sentinels'), number) as is_sentinel,
        -- No donor was born or gave in these years.
        coalesce(day_first_date, month_first_date) as day,
        year(day) not between 1901 and 2098 or day = '1970-01-01' as is_placeholder
    from parsed
)

select
    position,
    sum(row_count)::bigint as non_null_rows,
    sum(if(is_missing, 0, row_count))::bigint as present_rows,
    sum(if(number is null, 0, row_count))::bigint as number_rows,
    sum(if(number > 0, row_count, 0))::bigint as positive_rows,
    sum(if(number = round(number), row_count, 0))::bigint as whole_rows,
    -- Microsoft Access exports Yes as -1, while beside 1 it means no. The macro `is_access_flag`
    -- applies the same rule to a response.
    bool_and(coalesce(point_number in (-1, 0), is_missing))
    and count(*) filter (where point_number = -1) > 0 as is_access_flag,
    if(
        is_access_flag,
        sum(if(point_number = -1, row_count, 0)),
        sum(if(flag = 'yes', row_count, 0))
    )::bigint as yes_rows,
    if(is_access_flag, present_rows - yes_rows, sum(if(flag = 'no', row_count, 0)))::bigint
        as no_rows,
    exp(weighted_avg(ln(if(number > 0 and not is_sentinel, number, null)), row_count))
        as geometric_mean,
    list(distinct number) filter (where is_sentinel) as sentinels,
    coalesce(min(number) filter (where not is_sentinel), 0) as min_number,
    coalesce(max(number) filter (where not is_sentinel), 0) as max_number,
    list(distinct [day_first_date, month_first_date]) filter (where is_placeholder)
        as placeholders,
    list(cell) filter (where is_placeholder) as placeholder_cells,
    min(day) filter (where not is_placeholder) as first_valid_date,
    list(distinct regexp_extract(cell, '\p{Sc}')) filter (where regexp_matches(cell, '\p{Sc}'))
        as currency_signs,
    count(*) as distinct_cells,
    count(*) filter (where is_numeric) as distinct_numeric_cells,
    max_by(cell, (row_count, cell), 6) as frequent_cells,
    min(example, 25) filter (where is_word) as words,
    bool_or(is_code(cell)) as has_codes,
    bool_and(flag is not null) filter (where is_word)
    and count(distinct flag) filter (where is_word) = 2 as has_only_flags,
    min(example) filter (where point_number <> comma_number) as ambiguous_number,
    min(example) filter (where day_first_date <> month_first_date) as ambiguous_date,
    -- For each format: the count of distinct cells that it cannot parse, and the first 25.
    {
        'decimal_point': count(*) filter (where is_numeric and point_number is null),
        'decimal_comma': count(*) filter (where is_numeric and comma_number is null),
        'day_first': count(*) filter (where is_numeric and day_first_date is null),
        'month_first': count(*) filter (where is_numeric and month_first_date is null)
    } as failure_counts,
    {
        'decimal_point': min(example, 25) filter (where is_numeric and point_number is null),
        'decimal_comma': min(example, 25) filter (where is_numeric and comma_number is null),
        'day_first': min(example, 25) filter (where is_numeric and day_first_date is null),
        'month_first': min(example, 25) filter (where is_numeric and month_first_date is null)
    } as first_failures,
    {
        'day_first': [min(day_first_date), max(day_first_date)],
        'month_first': [min(month_first_date), max(month_first_date)]
    } as date_range,
    string_agg(distinct regexp_replace(cell, '[ -~]+([ -~])|[ -~]+$', '\1', 'g'), '')
    filter (where strlen(cell) > length(cell)) as non_ascii_text
from classified
group by position
