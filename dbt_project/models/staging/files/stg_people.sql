{% set recipe = get_recipe() %}

{% for role, file in [
    ('history', to_landed_view('history')), ('audience', to_landed_view('audience'))
] %}
    {% set household = get_role_column(recipe, role, 'household', 'null::varchar') %}
    select
        '{{ role }}' as __role,
        {{ get_role_column(recipe, role, 'id', '(row_number() over (order by __row))::varchar') }}
            as __id,
        {{ get_role_column(recipe, role, 'as_of', 'null::date') }} as __as_of,
        {{ get_role_column(recipe, role, 'cost', 'null::double') }} as __cost,
        {{ get_role_column(recipe, role, 'value', 'null::double') }} as __value,
        {{ get_role_column(recipe, role, 'later', 'null::double') }} as __later,
        {{ get_role_column(recipe, role, 'weight', '1::double') }} as __weight,
        {{ get_role_column(recipe, role, 'treatment', 'null::varchar') }} as __arm,
        {{ get_role_column(recipe, role, 'amount', 'null::double') }} as __amount,
        {{ normalize_household(household) }} as __household,
        *
    from ({{ select_typed_columns(recipe, role, file) }}) as typed
    {{ 'union all by name' if not loop.last }}
{% endfor %}
