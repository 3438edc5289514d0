import numpy as np

from breakeven.datasets.simulator import simulate
from breakeven.fitted import Model
from breakeven.learn.auto.additive import AdditiveModel
from breakeven.learn.auto.basis import build_basis


def test_additive_model_expression_matches_predicted_link():
    frame, rng = simulate(2_000).features, np.random.default_rng(0)
    basis = build_basis(frame)
    coefficients = rng.normal(size=len(basis.term_block))
    low_cardinality_terms = np.flatnonzero(~basis.is_high_cardinality[basis.term_feature])
    model = AdditiveModel(
        basis, 0.5, coefficients, rng.choice(low_cardinality_terms, (5, 2)), np.ones(5)
    )
    link = model.predict_link(np.arange(2_000))
    exported = Model({"y": model.to_expression()}).predict(frame)
    # `predict_link` uses the center of each value's bin, and the expression the value itself.
    assert np.std(exported["y"] - link) < 0.01 * link.std()
