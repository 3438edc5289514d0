{% set undated_joins = get_recipe().joins | rejectattr('date_column')
    | rejectattr('dated_by') | list %}
{% set point_in_time_joins = get_recipe().joins | selectattr('is_point_in_time') | list %}
{% set sources = (undated_joins + point_in_time_joins) | map(attribute='source') | list %}
{% set features = get_rows(ref('int_feature_definitions'), "derivation = 'value'")
    | selectattr('source', 'in', sources) | list %}

-- An undated table is a snapshot at its export, which is after every past campaign.
with contacts as (
    select
        contact_key,
        response_bits > 0 as has_responded,
        as_of_date > max(as_of_date) over () - 270 as is_recent
    from {{ ref('int_contacts') }}
    where campaign is not null
),

features as (
    select * from {{ ref('int_feature_definitions') }}
    where position in {{ [0] + features | map(attribute='position') | list }}
),

category_counts as (
    select
        unpivoted.position,
        count(*) filter (where unpivoted.is_recent) as recent_rows,
        count_if(unpivoted.is_recent and unpivoted.has_responded) as recent_responders,
        count(*) filter (where not unpivoted.is_recent) as earlier_rows,
        count_if(not unpivoted.is_recent and unpivoted.has_responded) as earlier_responders
    from (
        select
            contacts.*,
            {{ list_unpivoted_columns(features, 'category') }}
        from contacts
        inner join {{ ref('int_candidate_features') }} as candidates
            on contacts.contact_key = candidates.__key
    ) as unpivoted
    group by unpivoted.position, unpivoted.category
),

-- A category (such as "lapsed") whose response rate was normal and has recently fallen to zero.
collapsed_rates as (
    select position from category_counts
    window feature as (partition by position)
    qualify
        recent_rows * (earlier_responders + 1) / (earlier_rows + 1)
        * least(
            1, (sum(recent_responders) over feature / sum(recent_rows) over feature)
            / (sum(earlier_responders) over feature / sum(earlier_rows) over feature)
        )
        >= greatest(12, 20 * recent_responders) and earlier_responders >= 10
),

fits as (
    select * from {{ ref('int_snapshot_fits') }}
    where person_count >= 300
),

-- A header that names a giving aggregate needs less evidence, since the log may hold only part of
-- what the column counts. If there is no fit, the header alone decides. In a point-in-time table
-- such a header is expected, and is no evidence.
named_aggregates as (
    select features.position
    from features
    left join fits on features.position = fits.position
    where
        features.kind = 'number'
        and list_has_any(features.header_topics, ['giving_recency', 'giving_count', 'giving_total'])
        and coalesce(fits.current_error <= greatest(0.7, 0.97 * fits.past_error), true)
        and exists (select 1 from contacts)
        and features.source not in {{ [''] + point_in_time_joins | map(attribute='source') | list }}
),

leaks as (
    select position from fits
    where current_error <= 0.7 * past_error and past_error - current_error >= 0.01
    union
    select position from named_aggregates
    union
    select position from collapsed_rates
)

select
    position,
    'it describes people as of the export, which is after the past campaigns' as finding
from leaks
