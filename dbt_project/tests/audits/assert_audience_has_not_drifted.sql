{{ config(severity='warn') }}

select feature_name
from {{ ref('column_drift') }}
where has_drifted
