-- `settings` depends on every source of the campaign, so any change rebuilds this model.
select current_date as built_on from {{ ref('settings') }}
