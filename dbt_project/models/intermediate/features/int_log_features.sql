{{ aggregate_log_features(
    get_recipe().features, ref('int_contact_spine'), ref('int_orders'), ['contact_key']
) }}
