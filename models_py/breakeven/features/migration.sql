-- What each feature of the log meant in format 1, which stored only their names. Never edit it.
cast(min(gift_age) as double) as log_recency_days,
cast(max(gift_age) as double) as log_tenure_days,
cast(count(gift) as double) as log_frequency,
max(case when gap is null then gift end) / 1e4 as log_first_amount,
max(case when is_last then gift end) / 1e4 as log_last_amount,
min(gift) / 1e4 as log_least_amount,
max(gift) / 1e4 as log_greatest_amount,
sum(gift) / 1e4 / count(gift) as log_mean_amount,
sum(units) / 1e4 as log_total_amount,
{% for days in (30, 90, 180, 365) %}
cast(count(if(gift_age <= {{ days }}, 1, null)) as double) as log_count_{{ days }}_days,
sum(if(age <= {{ days }}, units, 0)) / 1e4 as log_total_{{ days }}_days,
{% endfor %}
{% for days in (60, 240) %}
{% set decay = 'exp(cast(-age as double) * 0.6931471805599453e0 / ' ~ days ~ ')' %}
sum(if(gift > 0, floor(0.5e0 + 1e6 * {{ decay }}), 0)) / 1e6 as log_decayed_count_{{ days }}_days,
sum(floor(0.51e0 + units * {{ decay }})) / 1e4 as log_decayed_total_{{ days }}_days,
{% endfor %}
cast(max(gift_age) - min(gift_age) as double) / (count(gift) - 1) as log_mean_gap_days,
cast(max(if(is_last, gap, null)) as double) as log_last_gap_days,
cast(max(gap) as double) as log_longest_gap_days,
cast(365 * (count(gift) - 1) as double) / (max(gift_age) + 30) as log_repeats_per_year,
sum(case when age <= 90 then units when age <= 180 then -units else 0 end) / 1e4 as log_trend,
sum(if(age <= 365 and age > 365 - {{ window_days }}, units, 0)) / 1e4 as log_total_same_season,
cast(count(if(units < 0, 1, null)) as double) as log_refund_count,
sum(if(units < 0, -units, 0)) / 1e4 as log_refund_amount
