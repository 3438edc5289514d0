{% set recipe = get_recipe() %}

with contacts as (
    select * from {{ ref('int_contact_log') }}
    where not is_control
),

transactions as (
    select * from {{ ref('int_transactions') }}
    where {{ 'true' if recipe.contacts else 'false' }}
)

{{ attribute_transactions(
    'transactions', 'contacts', has_campaign_codes(recipe),
    recipe.contacts.window_days if recipe.contacts else 0,
    recipe.words or {'missing': ['']}
) }}
