{# Generic tests cannot name a package, and would test a host's model of the same name. #}
{% set columns_by_model = {
    'int_feature_profile': ['feature_name'],
    'backtest_scores': ['model', 'response', 'split', 'contact_key'],
    'model_comparison': ['model', 'response'],
    'profit_curves': ['model', 'response', 'split', 'contact_share'],
    'roc_curves': ['model', 'response', 'contact_share'],
    'propensity_tests': ['name'],
    'plan': ['campaign', 'id'],
    'contacts': ['contact_key'],
    'propensity_contacts': ['id', 'as_of_date'],
    'scores': ['response', 'id'],
    'propensities': ['name', 'id'],
    'ml_fitted_models': ['model'],
} %}

{% for model_name, columns in columns_by_model.items() %}
    select '{{ model_name }}' as model_name
    from {{ ref(model_name) }}
    group by {{ columns | join(', ') }}
    having
        count(*) > 1
        {% for column in columns %}
            or {{ column }} is null
        {% endfor %}
    {{ 'union all' if not loop.last }}
{% endfor %}
