{# The forecast's thresholds that both SQL and Python use. docs/methods.md gives their reasons. #}

{# The fewest responders from which a rate or an error is estimated. #}
{% macro get_min_responder_count() %}20{% endmacro %}

{# Campaigns at most this many days apart in the year are in the same season. #}
{% macro get_same_season_days() %}31{% endmacro %}

{# A response's delay is modelled up to this many days, or the window if that is longer. #}
{% macro get_min_delay_limit_days() %}90{% endmacro %}
