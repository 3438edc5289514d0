with features as (
    {{ aggregate_log_features(
        get_recipe().features, ref('int_propensity_contacts'), ref('int_orders'), ['contact_key']
    ) }}
)

select
    * exclude (contact_key),
    contact_key as __key
from features
