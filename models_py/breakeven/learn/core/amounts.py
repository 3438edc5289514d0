"""Shared code of the hurdle models, which predict a response probability times an amount."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.utils import Tags

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Expression, Product
from breakeven.learn.core.base import TableRegressor


def compute_effective_counts(weight: FloatArray, strata: BoolArray | None = None) -> FloatArray:
    """Return the sampling weights `weight`, rescaled to sum to Kish's effective sample size.

    If `strata` is given, the weights are first normalized to a mean of 1 within each stratum.
    Oversampling a class only shifts the log-odds, which calibration restores, and a fit that
    ignores that part of the weights has a lower variance.
    """
    normalized = weight / weight.mean()
    if strata is not None:
        stratum = strata.astype(np.intp)
        normalized = (
            normalized * np.bincount(stratum)[stratum] / np.bincount(stratum, normalized)[stratum]
        )
    counts = normalized * normalized.sum() / (normalized @ normalized)
    # Rounding to float32 keeps the scale of `weight` from affecting a fit through the last bits.
    return counts.astype(np.float32).astype(np.float64)


def build_amount_outputs(probability: Expression, amount: Expression) -> dict[str, Expression]:
    """Return a hurdle model's outputs: `probability`, the conditional `amount`, their product."""
    return {
        "p_response": probability,
        "expected_amount": amount,
        "prediction": Product((probability, amount)),
    }


class AmountRegressor(TableRegressor):
    """A regressor whose model has the outputs of `build_amount_outputs`."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def _validate_amount_inputs(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[pl.DataFrame, FloatArray, FloatArray]:
        """Return the result of `_validate_fit_inputs`, with 0 where `y` is missing or negative."""
        if y is not None:
            y = np.asarray(y)
            if y.dtype.kind != "c":
                y = y.astype(np.float64)
                if np.isnan(y).all() and y.size:
                    raise ValueError("Input y contains NaN in every row: no amount is known.")
                y = np.where(np.isnan(y), 0.0, y)
        frame, amount, weight = self._validate_fit_inputs(X, y, sample_weight)
        return frame, np.maximum(amount, 0.0), weight

    def predict_parts(self, X: Any) -> dict[str, FloatArray]:
        """Predict the response probability and the amount separately.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows to predict.

        Returns
        -------
        dict of str to ndarray of shape (n_samples,)
            Every output of `model_`, including `p_response`, `expected_amount` (conditional on a
            response) and their product, `prediction`.
        """
        return self._predict_outputs(X)
