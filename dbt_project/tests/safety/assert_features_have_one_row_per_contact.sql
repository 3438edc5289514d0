-- No join multiplied or lost a row.
select count(*) as feature_rows
from {{ ref('int_candidate_features') }}
having count(*) <> (select count(*) from {{ ref('int_contacts') }})
