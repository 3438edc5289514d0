{% set recipe = get_recipe() %}
{% set file = to_landed_view('contacts') %}
{% set merges = ref('stg_merges') %}

{% if recipe.contacts and 'contacts' in recipe.contacts.tables %}
    with typed as (
        {{ select_typed_columns(recipe, 'contacts', file) }}
    )

    {{ replace_merged_ids('typed', [get_role_column(recipe, 'contacts', 'id', 'id')], merges) }}
{% else %}
    select 0 as __row
    where false
{% endif %}
