{% set recipe = get_recipe() %}

with typed as (
    {{ select_typed_columns(recipe, 'transactions', to_landed_view('transactions')) }}
)

{{ replace_merged_log_ids(recipe.log, 'typed', ref('stg_merges')) }}
