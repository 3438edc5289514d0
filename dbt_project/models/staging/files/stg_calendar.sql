{% set recipe = get_recipe() %}
{% set file = to_landed_view('calendar') %}

{% if recipe.contacts and 'calendar' in recipe.contacts.tables %}
    {{ select_typed_columns(recipe, 'calendar', file) }}
{% else %}
    select 0 as __row
    where false
{% endif %}
