-- With several arms, a model chooses one for each person, so its curve has another end point.
select curves.model
from {{ ref('profit_curves') }} as curves
inner join {{ ref('ml_model_comparison') }} as comparison
    on curves.response = comparison.response and comparison.model in ('contact_all', 'as_mailed')
where
    curves.is_overall
    and curves.contact_share = 1
    and comparison.arm is null
    and abs(curves.cumulative_profit - comparison.profit) > 0.01
