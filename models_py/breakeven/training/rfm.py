"""The RFM baseline: cells of recency, frequency and monetary quintiles."""

import numpy as np

from breakeven.common.arrays import FloatArray
from breakeven.fitted import Column, Model, Steps, Sum
from breakeven.fitted.expressions import to_float_array
from breakeven.training.data import TrainingData
from breakeven.training.outputs import Outputs

# A missing value has one more bin, numbered after these.
BIN_COUNT = 5


def fit_rfm(data: TrainingData, columns: list[str]) -> Outputs:
    """Bin each of `columns` into quintiles, and predict each cell's mean outcome in `data`."""
    bins = []
    for name in columns:
        quantiles = np.arange(1, BIN_COUNT) / BIN_COUNT
        thresholds = np.unique(np.nanquantile(to_float_array(data.X[name]), quantiles))
        bin_numbers = np.arange(len(thresholds) + 1.0)
        bins.append(Steps((Column((), name, "number"),), thresholds, bin_numbers, BIN_COUNT))
    cell = Sum(tuple(bins), np.float_power(BIN_COUNT + 1, range(len(bins))), 0.0)
    cell_count = (BIN_COUNT + 1) ** len(bins)
    cell_index = Model({"cell": cell}).predict(data.X)["cell"].astype(np.intp)

    def average_by_cell(target: FloatArray) -> FloatArray:
        # A prior of one average person gives an empty cell the overall mean.
        weight = data.weight / data.weight.mean()
        prior = np.average(target, weights=weight)
        totals = np.bincount(cell_index, weight * target, cell_count) + prior
        return totals / (np.bincount(cell_index, weight, cell_count) + 1)

    means = {
        "p_response": average_by_cell(data.has_responded[:, 0].astype(np.float64)),
        "expected_value": average_by_cell(data.outcome),
    }
    if data.amount is not None:
        means["expected_amount"] = means["expected_value"] / np.maximum(means["p_response"], 1e-300)
    edges = np.arange(cell_count - 1) + 0.5
    return {name: Steps((cell,), edges, values, 0.0) for name, values in means.items()}
