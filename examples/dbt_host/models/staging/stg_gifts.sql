select
    "Donor ID" as donor_id,
    "Gift Date" as gift_date,
    amount,
    "Gift Type" as gift_type,
    appeal
from {{ source('crm', 'gifts') }}
