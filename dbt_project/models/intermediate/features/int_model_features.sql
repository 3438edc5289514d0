-- depends_on: {{ ref('int_feature_problems') }}
{{ config(materialized='breakeven_view') }}

select
    {% for feature in get_rows(ref('int_feature_profile'), 'used_as is not null') %}
        {{ transform_feature(feature.feature_name, feature.form) }}
            as {{ quote_identifier(feature.used_name) }},
    {% endfor %}
    __key
from {{ omit_database(ref('int_candidate_features')) }}
