{% set recipe = get_recipe() %}

with __people as (
    {{ join_spine_to_people() }}
),

{% for join in recipe.joins %}
    __typed_{{ join.source }} as (
        {{ select_typed_columns(recipe, join.source, to_landed_view(join.source)) }}
    ),
{% endfor %}

-- A campaign that lists only its responders would inflate their contact counts and response rates.
-- It is identified by its code and dates, as in a saved model, which reads no channel.
skipped_campaigns as (
    select
        min(sent.code) as code,
        min(sent.contact_date) as first_date,
        max(sent.contact_date) as last_date
    from {{ ref('int_past_contacts') }} as sent
    inner join {{ ref('int_past_campaigns') }} as campaigns on sent.campaign = campaigns.campaign
    where campaigns.status = 'only responders are listed'
    group by sent.campaign
),

__contacts as (  -- noqa: ST03
    select sent.* from {{ ref('int_past_contacts') }} as sent
    anti join skipped_campaigns as skipped
        on
            sent.code = skipped.code
            and sent.contact_date between skipped.first_date and skipped.last_date
    where not sent.is_control
),

{{ build_derived_tables(recipe, '__contacts', ref('int_transactions')) }}

{{ derive_features(
    get_rows(ref('int_feature_definitions')), recipe.joins + recipe.made_joins, ['__key'],
    get_settings().has_as_of, ref('int_log_features'), '__own.__key = logged.contact_key'
) }}

select * from __derived
