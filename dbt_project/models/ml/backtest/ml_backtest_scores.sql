select * from {{ ref('ml_backtest_options') }}  -- noqa: AM04
{% if get_settings().has_offers %}
    qualify
        row_number() over (partition by model, split, contact_key order by score desc, arm asc) = 1
{% endif %}
