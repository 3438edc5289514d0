-- depends_on: {{ ref('int_model_features') }}
{% set numeric_features = get_rows(
    ref('int_feature_profile'), "used_as = 'value' and kind = 'number'"
) %}

with gifts as (
    select
        contacts.contact_key,
        contacts.id,
        contacts.actual_amount as amount
    from {{ ref('int_contacts') }} as contacts
    cross join {{ ref('stg_settings') }} as settings
    where contacts.actual_amount > 0 and settings.separates_exceptional_gifts
),

-- A gift is large at over ten times the 95th percentile and at least 2% of the total.
flagged as (
    select
        *,
        median(amount) over () as usual_amount,
        amount > 10 * quantile_disc(amount, 0.95) over ()
        and amount >= 0.02 * sum(amount) over () as is_large
    from gifts
),

unpivoted as (
    select
        flagged.*,
        unnest(range({{ numeric_features | length }})) as position,
        unnest([
            {% for feature in numeric_features %}
                features.{{ quote_identifier(feature.used_name) }},
            {% endfor %}
        ]::double[]) as predictor
    from flagged
    inner join {{ ref('int_model_features') }} as features on flagged.contact_key = features.__key
    where (select bool_or(all_gifts.is_large) from flagged as all_gifts)
),

-- Log-log regressions of the other gifts' amounts on each feature that correlates with them.
regressions as (
    select
        position,
        regr_intercept(ln(amount), ln(predictor)) as intercept,
        regr_slope(ln(amount), ln(predictor)) as slope,
        corr(ln(amount), ln(predictor)) as correlation
    from unpivoted
    where predictor > 0 and not is_large
    group by position
    -- The upper bound keeps out NaN, which is greater than any number.
    having count(*) >= 10 and correlation between 0.3 and 1.1
),

predictions as (
    select
        unpivoted.contact_key,
        max(exp(regressions.intercept + regressions.slope * ln(unpivoted.predictor)))
            as max_prediction,
        arg_max(
            exp(regressions.intercept + regressions.slope * ln(unpivoted.predictor)),
            regressions.correlation
        ) as best_prediction
    from unpivoted
    inner join regressions on unpivoted.position = regressions.position
    where unpivoted.is_large and unpivoted.predictor > 0
    group by unpivoted.contact_key
)

select
    flagged.contact_key,
    flagged.id,
    flagged.amount,
    round(coalesce(predictions.best_prediction, flagged.usual_amount), 2) as usual_amount
from flagged
left join predictions on flagged.contact_key = predictions.contact_key
where flagged.is_large and flagged.amount > 10 * coalesce(predictions.max_prediction, 0)
-- More than a few outliers are a donor segment, which the models should learn.
qualify count(*) over () <= greatest(3, 0.005 * (select count(*) from gifts))
