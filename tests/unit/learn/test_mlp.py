import numpy as np

from breakeven import BoostedStumps
from breakeven.learn.mlp import Perceptron


def test_perceptron_learns_an_interaction_that_stumps_cannot():
    X = np.random.default_rng(0).normal(size=(3000, 2))
    y = X[:, 0] * X[:, 1] > 0
    perceptron = Perceptron(max_epochs=10, cv=2).fit(X[:2000], y[:2000])
    assert perceptron.score(X[2000:], y[2000:]) > 0.9
    assert BoostedStumps().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) < 0.6
