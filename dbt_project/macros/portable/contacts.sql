{# Return the longest delay, in days, at which a mailing with no code still matches a run. #}
{% macro get_max_mailing_delay_days() %}45{% endmacro %}

{# Return the most days between two contacts of one mailing that have different codes. #}
{% macro get_same_mailing_days() %}10{% endmacro %}

{#
    Return the share of a typical campaign's gifts from which it counts as complete: the rest
    changes no conclusion.
#}
{% macro get_completeness_threshold() %}0.97{% endmacro %}

{#
    Return for how many days after a contact its code is valid: 270, or `window_days` if longer. So
    a code that is reused every year is never attributed to last year's contact.
#}
{% macro get_code_validity_days(window_days) %}{{ [window_days, 270] | max }}{% endmacro %}

{# Return the campaign code in `cell` as it is matched: upper case, and empty if missing. #}
{% macro normalize_campaign_code(cell, words) -%}
    coalesce(case when not {{ is_in_list(cell, words.missing) }} then fold({{ cell }}) end, '')
{%- endmacro %}

{# Return the household key in `cell`, or null if it is missing or 0. #}
{% macro normalize_household(cell) -%}
    case when not is_missing({{ cell }}) then nullif({{ cell }}, '0') end
{%- endmacro %}

{# Return the channel that `cell` names if it is not the campaign's, and otherwise null. #}
{% macro parse_other_channel(cell, other_channels) -%}
    case fold(coalesce({{ cell }}, ''))
        {%- for text, channel in other_channels.items() %}
        when fold({{ quote_literal(text) }}) then {{ quote_literal(channel) }}
        {%- endfor %}
    end
{%- endmacro %}

{# Return whether a typed row of the contact log of `recipe` was held out. It is never null. #}
{% macro is_holdout_row(recipe) -%}
    {%- set cell = normalize_campaign_code(get_role_column(recipe, 'contacts', 'holdout', ''), recipe.words) -%}
    ({% for value in recipe.contacts.holdout_values -%}
        {{ ' or ' if not loop.first }}{{ cell }} = {{ normalize_campaign_code(quote_literal(value), recipe.words) }}
    {%- else -%}
        false
    {%- endfor %})
{%- endmacro %}

{# Return whether the row `exported` of the contact log is the contact `recorded` of a run. #}
{% macro is_same_mailing(recorded, exported) -%}
    {{ recorded }}.id = {{ exported }}.id
    and abs({{ recorded }}.contact_date - {{ exported }}.contact_date) <= case
        when {{ recorded }}.code = {{ exported }}.code then 90
        when {{ recorded }}.is_coded then {{ get_same_mailing_days() }}
        else {{ get_max_mailing_delay_days() }}
    end
{%- endmacro %}

{# Return whether the contact log has a run, given `matched_count` of its `contact_count`. #}
{% macro is_run_exported(matched_count, contact_count) -%}
    ({{ matched_count }} >= 0.5 * {{ contact_count }})
{%- endmacro %}

{#
    Select the typed `contacts` under standard column names, with missing values filled from
    `calendar`. Duplicates of one id, code and date become one row. `other_channel` is null for a
    contact by the campaign's channel, which prevails among duplicates, and alone has an offer.
    Held-out rows are left out or, if `is_holdout`, are the only ones.
#}
{% macro select_contact_rows(recipe, contacts, calendar, is_holdout=false) -%}
    {%- set fields = [('date', 'contact_date', 'date'), ('contact_cost', 'cost', 'double'), ('offer', 'offer', 'varchar')] -%}
    {%- set has_calendar = 'calendar' in recipe.contacts.tables -%}
    {%- set other_channels = recipe.contacts.other_channels -%}
    {%- set fields = fields + [('channel', 'channel', 'varchar')] if other_channels else fields -%}
    select id, code, contact_date, min(campaign) as campaign,
    {%- if other_channels %}
        {%- set channel = parse_other_channel('channel', other_channels) %}
        case when count(case when {{ channel }} is null then 1 end) = 0 then min(cost)
            else min(case when {{ channel }} is null then cost end) end as cost,
        min(case when {{ channel }} is null then offer end) as offer,
        nullif(min(coalesce({{ channel }}, '')), '') as other_channel
    {%- else %}
        min(cost) as cost, min(offer) as offer, cast(null as varchar) as other_channel
    {%- endif %}
    from (
        select
            sent.id,
            sent.code,
            sent.campaign
            {%- for _, name, _ in fields %},
            {{ 'coalesce(sent.' ~ name ~ ', planned.' ~ name ~ ')' if has_calendar else name }} as {{ name }}
            {%- endfor %}
        {%- for source, relation in [('contacts', contacts), ('calendar', calendar)] if source in recipe.contacts.tables %}
        {%- set campaign = get_role_column(recipe, source, 'campaign', 'cast(null as varchar)') %}
        {{ 'from' if loop.first else 'left join' }} (
            select
                {%- for role, name, type in fields %}
                {{ get_role_column(recipe, source, role, 'cast(null as ' ~ type ~ ')') }} as {{ name }},
                {%- endfor %}
                {{ get_role_column(recipe, source, 'id', 'cast(null as varchar)') }} as id,
                {{ campaign }} as campaign,
                {{ normalize_campaign_code(campaign, recipe.words) }} as code
            from {{ relation }} as typed
            {%- if loop.first and (is_holdout or recipe.contacts.holdout_values) %}
            where {{ 'not ' if not is_holdout }}{{ is_holdout_row(recipe) }}
            {%- endif %}
        ) as {{ 'sent' if loop.first else 'planned on sent.code = planned.code' }}
        {%- endfor %}
    ) as dated
    group by id, code, contact_date
{%- endmacro %}

{#
    Select each person's transactions, summed by day and code, with the one contact to which they
    are attributed: the latest that matches.

    `transactions` has the columns of `classify_transactions`, and `contacts` has `id`, `code` and
    `contact_date`.
#}
{% macro attribute_transactions(transactions, contacts, is_coded, window_days, words) -%}
    select id, code, contact_date, order_date, is_coded, amount, response_amount
    from (
        select
            gifts.id,
            sent.code,
            sent.contact_date,
            gifts.order_date,
            gifts.code <> '' as is_coded,
            gifts.amount,
            gifts.response_amount,
            row_number() over (
                partition by gifts.id, gifts.order_date, gifts.code
                order by sent.contact_date desc, sent.code
            ) as recency
        from (
            select
                id,
                order_date,
                code,
                sum(amount) as amount,
                sum(case when is_response then amount end) as response_amount
            from (
                select
                    id, order_date, amount, is_response,
                    {{ normalize_campaign_code('code', words) if is_coded else "''" }} as code
                from {{ transactions }} as written
                where status = 'used'
            ) as used
            group by id, order_date, code
        ) as gifts
        inner join {{ contacts }} as sent
            on gifts.id = sent.id
            and sent.contact_date <= gifts.order_date
            and (gifts.code = '' or gifts.code = sent.code)
            and date_diff('day', sent.contact_date, gifts.order_date)
                < case when gifts.code = '' then {{ window_days }} else {{ get_code_validity_days(window_days) }} end
    ) as matched
    where recency = 1
{%- endmacro %}

{# Return a non-empty string if the contacts of `recipe` have a campaign code column. #}
{% macro has_campaign_codes(recipe) -%}
    {{- 'yes' if get_role_column(recipe, 'contacts', 'campaign', '') -}}
{%- endmacro %}

{#
    Select each row of `contacts`, with the date of its first attributed gift (`answered_on`) and
    its total `amount` in `attributed_transactions`.
#}
{% macro join_responses(contacts, attributed_transactions) -%}
    select sent.*, answers.answered_on, coalesce(answers.amount, 0) as amount
    from {{ contacts }} as sent
    left join (
        select
            id, code, contact_date,
            min(case when amount > 0 then order_date end) as answered_on,
            sum(response_amount) as amount
        from {{ attributed_transactions }} as credited
        group by id, code, contact_date
    ) as answers
        on sent.id = answers.id and sent.code = answers.code and sent.contact_date = answers.contact_date
{%- endmacro %}

{#
    Return CTEs for `derive_features`: one for each table in `recipe.made_joins`, which the recipe
    derives from `contacts` or `transactions`.
#}
{% macro build_derived_tables(recipe, contacts, transactions) -%}
    {%- for join in recipe.made_joins %}
    __typed_{{ join.source }} as (
        {%- if join.source == 'past_contacts' %}
        select id as __person, contact_date as __day, contact_date, answered_on from {{ contacts }} as sent
        {%- else %}
        select
            id as __person,
            order_date as __day
            {%- for name in recipe.log.carried %},
            carried_{{ loop.index }} as {{ quote_identifier(name) }}
            {%- endfor %}
        from {{ transactions }} as written
        where status in ('used', 'regular')
        {%- endif %}
    ),
    {%- endfor %}
{%- endmacro %}
