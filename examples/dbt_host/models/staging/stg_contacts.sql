select
    "Donor ID" as donor_id,
    "Date Mailed" as mailed_date,
    appeal
from {{ source('crm', 'appeals') }}
