with contacts as (
    select * from {{ ref('int_contacts') }}
),

returning_people as (
    select audience.id
    from contacts as audience
    semi join contacts as history
        on
            history.role = 'history'
            and audience.id = history.id
            and audience.as_of_date > history.as_of_date
    where audience.role = 'audience'
),

timing as (
    select
        count_if(contacts.role = 'audience') as audience_size,
        (select count(*) from returning_people) > 0.5 * audience_size as is_same_cohort
    from contacts
),

yearly_features as (
    select
        position,
        min(lookback_days) >= 90 and count(distinct is_reference) = 2 as is_comparable,
        min(lookback_days) < 90 as is_short,
        bool_or(is_dated) as is_dated
    from {{ ref('int_yearly_feature_values') }}
    group by position
),

features as (
    select
        features.position,
        features.feature_name,
        case
            -- The dates of appeals and the codes in a log, such as XMAS25, differ in every year.
            when
                features.source = 'past_contacts'
                or (
                    features.derivation in ('rows', 'level', 'share')
                    and yearly_features.position is not null
                    and regexp_matches(features.expression, '= ''[^'']*\d\d')
                )
                then 'nothing: it follows the calendar of campaigns'
            -- For the same people at a later date, the days since a fixed date have increased.
            when
                features.derivation in ('days', 'days_first') and timing.is_same_cohort
                and yearly_features.is_dated is not true
                then 'nothing: it grows with time'
            when yearly_features.is_comparable then 'a year earlier'
            when yearly_features.is_short then 'nothing: the log is too short'
            when yearly_features.position is not null then 'nothing: a year has no payments'
            else 'the history'
        end as compared_with
    from {{ ref('int_feature_profile') }} as features
    cross join timing
    left join yearly_features on features.position = yearly_features.position
    where features.used_as = 'value' and timing.audience_size > 0
),

samples as (
    select
        *,
        is_history as is_reference,
        'the history' as compared_with
    from {{ ref('int_feature_values') }}
    union all by name
    select
        *,
        row_count as weight,
        'a year earlier' as compared_with
    from {{ ref('int_yearly_feature_values') }}
),

value_counts as (
    select
        samples.position,
        samples.number_value,
        samples.text_value,
        coalesce(sum(samples.row_count) filter (where samples.is_reference), 0) as reference_rows,
        coalesce(sum(samples.weight) filter (where samples.is_reference), 0) as reference_weight,
        coalesce(sum(samples.row_count) filter (where not samples.is_reference), 0) as current_rows
    from samples
    semi join features
        on samples.position = features.position and samples.compared_with = features.compared_with
    group by all
),

-- A number's bins are the reference's deciles. A text's are its frequent categories, and one bin
-- for the rest.
binned as (
    select
        *,
        least(9, floor(
            10 * (
                sum(reference_rows) over (
                    partition by position order by number_value rows unbounded preceding
                ) - reference_rows
            ) / sum(reference_rows) over (partition by position)
        ))::varchar as bin
    from value_counts
    where number_value is not null
    union all
    select
        *,
        case
            when text_value is null then 'missing'
            when reference_rows >= 100 then 'level ' || text_value
            else 'rare'
        end as bin
    from value_counts
    where number_value is null
),

shares as (
    select
        position,
        sum(reference_weight) / sum(sum(reference_weight)) over feature as reference_share,
        sum(current_rows) / sum(sum(current_rows)) over feature as current_share,
        1 / sum(sum(reference_rows)) over feature + 1 / sum(sum(current_rows)) over feature
            as sampling_noise
    from binned
    group by position, bin
    window feature as (partition by position)
)

select
    features.feature_name,
    sum(
        (shares.current_share - shares.reference_share)
        * ln((shares.current_share + 1e-3) / (shares.reference_share + 1e-3))
    ) as drift,
    -- 0.25 is the conventional threshold for the population stability index. Sampling error adds
    -- about `sampling_noise` for each bin.
    coalesce(drift > 0.25 + 2 * sum(shares.sampling_noise), false) as has_drifted,
    features.compared_with
from features
left join shares on features.position = shares.position
group by features.feature_name, features.compared_with
