"""An ensemble of scikit-learn's multilayer perceptrons, one per cross-validation fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.neural_network import MLPClassifier

from breakeven.common.arrays import BoolArray, Float32Array, FloatArray
from breakeven.fitted import Expression, Layers, build_constant
from breakeven.fitted.arithmetic import build_affine
from breakeven.learn.core.arguments import check_integer, check_number
from breakeven.learn.core.class_scores import ClassificationData, ScoringClassifier
from breakeven.learn.core.design_matrix import build_design_matrix

# Training stops after this many epochs without a decrease of TOLERANCE in the held-out log loss.
EARLY_STOPPING_EPOCHS = 4
TOLERANCE = 1e-4
# The batch size targets this many steps, so that early stopping does not depend on the row count.
STEPS_PER_EPOCH = 40
MAX_CATEGORIES = 20


class _FoldNetwork:
    """One network, trained on the rows of `matrix` outside the mask `is_held_out`."""

    def __init__(
        self,
        network: MLPClassifier,
        matrix: Float32Array,
        data: ClassificationData,
        is_held_out: BoolArray,
    ) -> None:
        self.network, self.matrix, self.is_held_out = network, matrix, is_held_out
        # Each class has its own logistic output (multilabel), so that each output is a score.
        self.targets = data.is_positive.astype(np.int8)
        self.weight = data.weight.astype(np.float32)
        self.training_rows = np.flatnonzero(~is_held_out)
        self.rng = np.random.default_rng(network.random_state)
        self._train_on_rows(self.training_rows[: network.batch_size])
        # Small weights and base-rate intercepts converge in fewer steps than random outputs do.
        weight = self.weight[self.training_rows]
        rate = (weight @ self.targets[self.training_rows] + 0.5) / (weight.sum() + 1)
        network.intercepts_[1][:] = logit(rate)
        for layer in network.coefs_:
            layer *= 0.3

    def _train_on_rows(self, rows: NDArray[np.intp]) -> None:
        output_count = self.targets.shape[1]
        self.network.partial_fit(
            self.matrix.take(rows, axis=0),
            self.targets[rows, 0] if output_count == 1 else self.targets[rows],
            sample_weight=self.weight[rows],
            classes=np.arange(max(output_count, 2)),
        )

    def train_epoch(self) -> tuple[list[FloatArray], FloatArray]:
        """Train for one epoch, and return a copy of the parameters and the held-out scores."""
        self._train_on_rows(self.rng.permutation(self.training_rows))
        parameters = [*self.network.coefs_, *self.network.intercepts_]
        hidden_weights, output_weights, hidden_bias, output_bias = parameters
        activations = np.maximum(self.matrix[self.is_held_out] @ hidden_weights + hidden_bias, 0)
        scores = activations @ output_weights + output_bias
        return [array.astype(np.float64) for array in parameters], scores


def _average_networks(
    parameters: list[list[FloatArray]], terms: tuple[Expression, ...]
) -> list[Expression]:
    """Return the mean scores of the networks with `parameters`, as one wide network on `terms`."""
    hidden_weights, output_weights, hidden_biases, output_biases = zip(*parameters, strict=True)
    hidden_layer = np.hstack(hidden_weights), np.concatenate(hidden_biases)
    outputs = zip(np.vstack(output_weights).T, np.mean(output_biases, axis=0), strict=True)
    return [
        build_affine(Layers(terms, *hidden_layer, weights.copy()), 1 / len(parameters), float(bias))
        for weights, bias in outputs
    ]


@dataclass(eq=False, repr=False)
class Perceptron(ScoringClassifier):
    """A calibrated average of networks with one hidden ReLU layer, one network per fold.

    Parameters
    ----------
    hidden_units : int, default=16
        The width of each network's hidden layer.
    weight_decay : float, optional
        The L2 penalty, on the scale of the mean log loss. By default `min(20 / rows, 0.01)`.
    max_epochs : int, default=50
        The maximum number of epochs. Training stops early when the held-out log loss stops
        decreasing.
    cv : int, default=4
        The number of networks. Each holds out one fold, for early stopping and calibration.
    random_state : int or RandomState, default=0
        The seed of the folds and of the initial weights.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    n_epochs_ : int
        The epoch whose parameters were kept.
    model_ : breakeven.fitted.Model
        The fitted model, with the outputs `p_0`, `p_1` and so on.
    """

    hidden_units: int = 16
    weight_decay: float | None = None
    max_epochs: int = 50
    cv: int = 4
    random_state: Any = 0

    def _build_network(self, row_count: int, seed: int) -> MLPClassifier:
        batch_size = min(row_count, int(np.clip(row_count // STEPS_PER_EPOCH, 32, 1024)))
        decay = min(20 / row_count, 0.01) if self.weight_decay is None else self.weight_decay
        return MLPClassifier(
            (self.hidden_units,),
            # scikit-learn divides its penalty by the batch's total weight.
            alpha=decay * batch_size,
            batch_size=batch_size,
            learning_rate_init=0.005,
            # `train_epoch` shuffles the rows. scikit-learn's shuffling takes a third of the time.
            shuffle=False,
            random_state=seed,
        )

    def _fit_scores(self, data: ClassificationData) -> tuple[list[Expression], FloatArray]:
        check_integer("hidden_units", self.hidden_units)
        check_integer("max_epochs", self.max_epochs)
        if self.weight_decay is not None:
            check_number("weight_decay", self.weight_decay, "at least 0", lambda x: x >= 0)
        min_category_rows = int(np.clip(data.frame.height // 500, 5, 100))
        design = build_design_matrix(data.frame, MAX_CATEGORIES, min_category_rows)
        scores = np.zeros(data.is_positive.shape)
        self.n_epochs_ = 0
        if not design.terms:
            return [build_constant(0) for _ in data.scored_classes], scores
        seeds = np.random.default_rng(self.random_state).integers(2**31, size=self.cv)
        networks = [
            _FoldNetwork(self._build_network(int((~mask).sum()), seed), design.matrix, data, mask)
            for mask, seed in zip(data.fold_masks, seeds, strict=False)
        ]
        best_loss = np.inf
        for epoch in range(1, self.max_epochs + 1):
            parameters = []
            for network in networks:
                network_parameters, scores[network.is_held_out] = network.train_epoch()
                parameters.append(network_parameters)
            loss = data.compute_log_loss(scores)
            if loss < best_loss - TOLERANCE:
                best_loss, self.n_epochs_ = loss, epoch
                best_parameters, best_scores = parameters, scores.copy()
            elif epoch >= self.n_epochs_ + EARLY_STOPPING_EPOCHS:
                break
        return _average_networks(best_parameters, design.terms), best_scores
