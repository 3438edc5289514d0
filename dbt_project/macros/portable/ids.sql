{#
    Select `relation` with each id in its quoted `columns` replaced by its survivor. `merges` has
    `id` and `survivor_id`, with one row for each merged id. `all_columns`, the quoted columns to
    select, makes the query portable.
#}
{% macro replace_merged_ids(relation, columns, merges, all_columns=none) -%}
    {%- set values = {} -%}
    {%- for column in columns -%}
        {%- set _ = values.update({
            column: 'coalesce(merges_' ~ loop.index ~ '.survivor_id, unmerged.' ~ column ~ ') as ' ~ column
        }) -%}
    {%- endfor -%}
    select
    {%- for column in all_columns or [] %}
        {{ values.get(column, 'unmerged.' ~ column) }}{{ ',' if not loop.last }}
    {%- else %}
        unmerged.*{{ ' replace (' ~ values.values() | join(', ') ~ ')' if columns }}
    {%- endfor %}
    from {{ relation }} as unmerged
    {%- for column in columns %}
    left join {{ merges }} as merges_{{ loop.index }} on unmerged.{{ column }} = merges_{{ loop.index }}.id
    {%- endfor %}
{%- endmacro %}

{# Select the typed transaction log `relation` with its ids replaced, as `replace_merged_ids` does. #}
{% macro replace_merged_log_ids(log, relation, merges) -%}
    {%- set columns = [] -%}
    {%- for name in ([log.id_column, log.recipient_column] if log else []) if name -%}
        {%- set _ = columns.append(quote_identifier(name)) -%}
    {%- endfor -%}
    {{ replace_merged_ids(relation, columns, merges) }}
{%- endmacro %}

{#
    Select the `id` and the next `survivor_id` of each merged record in `cells`, which has `id` and
    `target`. A target names the id that it equals, or else the only one of which it is another
    spelling. Any other target that means "missing", "no" or zero names no record.
#}
{% macro select_merge_links(cells, words) -%}
    {%- set target_id = 'coalesce(known.id, spellings.id, cells.target)' -%}
    select cells.id, min({{ target_id }}) as survivor_id
    from {{ cells }} as cells
    left join (select distinct id from {{ cells }} as cells) as known on cells.target = known.id
    left join (
        select spelling, min(id) as id
        from (select distinct id, {{ build_normalized_key('id') }} as spelling from {{ cells }} as cells) as spelled
        group by spelling
        having count(*) = 1
    ) as spellings on {{ build_normalized_key('cells.target') }} = spellings.spelling
    where
        not {{ is_in_list('cells.target', words.missing) }}
        and (coalesce(known.id, spellings.id) is not null or not (
            {{ is_in_list('cells.target', words.no) }} or regexp_matches(cells.target, '^0+([.,]0+)?$')
        ))
        and cells.id <> {{ target_id }}
    group by cells.id
{%- endmacro %}

{# Select `merges` with each `survivor_id` replaced by its own survivor, if it has one. #}
{% macro follow_merge_links(merges) -%}
    {{ replace_merged_ids(merges, ['survivor_id'], merges, ['id', 'survivor_id']) }}
{%- endmacro %}

{#
    Return `cell` without what exports tend to change in a key: thousands separators, leading zeros,
    a trailing .0, and the three characters that Salesforce appends to its ids.
#}
{% macro build_normalized_key(cell) -%}
    case
        when regexp_matches({{ cell }}, '^[1-9]\d{0,2}([,.''\s{{ "\xa0" }}]\d{3})+$')
            then regexp_replace({{ cell }}, '\D', '', 'g')
        when regexp_matches({{ cell }}, '^0\w{14}[A-Z0-5]{3}$') and regexp_matches({{ cell }}, '[A-Za-z]')
            then regexp_replace(left({{ cell }}, 15), '^0+', '', 'g')
        else regexp_replace({{ cell }}, '^[0'']+(.)|[.,]0+$|\s', '\1', 'g')
    end
{%- endmacro %}

{# Return the letters and digits of `text`. #}
{% macro strip_punctuation(text) -%}
    regexp_replace({{ text }}, '[^\pL\pN]', '', 'g')
{%- endmacro %}

{#
    Select each `id` of `known_ids` that is a spelling of an `id` of `entries`. An entry that equals
    a known id does not match one that differs in letter case or punctuation, unless it is an e-mail
    address.
#}
{% macro select_matching_ids(entries, known_ids) -%}
    select spelled.id
    from (
        select id, spelling, {{ strip_punctuation('upper(spelling)') }} as loose_spelling
        from (
            select id, {{ build_normalized_key('id') }} as spelling
            from (select distinct id from {{ known_ids }} as known) as known
        ) as normalized
    ) as spelled
    left join (
        select distinct {{ build_normalized_key('entries.id') }} as spelling from {{ entries }} as entries
    ) as exact_entries on spelled.spelling = exact_entries.spelling
    left join (
        select distinct {{ strip_punctuation('upper(' ~ build_normalized_key('entries.id') ~ ')') }} as spelling
        from {{ entries }} as entries
        left join (select distinct id from {{ known_ids }} as known) as known on entries.id = known.id
        where known.id is null or strpos(entries.id, '@') > 0
    ) as loose_entries on spelled.loose_spelling = loose_entries.spelling
    where exact_entries.spelling is not null or loose_entries.spelling is not null
{%- endmacro %}

{# Return whether `id`, one of `known_ids`, is among those that `select_matching_ids` selects. #}
{% macro matches_any_entry(id, entries, known_ids) -%}
    ({{ id }} in ({{ select_matching_ids(entries, known_ids) }}))
{%- endmacro %}
