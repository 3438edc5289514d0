"""The simulated table on which the trees are tested."""

import numpy as np
import polars as pl


def simulate_tree_table(row_count=2_000, seed=1):
    """Return correlated features with missing values, three outcomes, weights and folds.

    The last fifth of the rows has no fold, and is only for prediction.
    """
    rng = np.random.default_rng(seed)
    a, b, c, noise = rng.normal(size=(4, row_count))
    region = np.digitize(a + rng.normal(size=row_count), [-1.5, -0.7, 0, 0.7, 1.5])
    channel = rng.integers(4, size=row_count)
    signal = a + np.sin(2 * b) + (c > 0.5) * b + 0.6 * (region % 3) + 0.8 * (channel == 2)

    def insert_nulls(values, fraction):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(row_count) < fraction), None)

    def add_noise(values, scale):
        return values + scale * rng.normal(size=row_count)

    return pl.DataFrame(
        {
            "x1": insert_nulls(a.round(3), 0.15),
            "x2": insert_nulls(b.round(1), 0.1),
            "x3": c.round(2),
            "x4": insert_nulls(add_noise(b, 0.7).round(), 0.2),
            "x5": insert_nulls([f"v{code}" for code in region], 0.1),
            "x6": [f"v{code}" for code in channel],
            "x7": insert_nulls(add_noise(-a, 0.8).round(2), 0.3),
            "x8": noise.round(3),
            "amount": add_noise(signal, 0.7).round(4),
            "answer": np.where(add_noise(signal, 0.8) > 1, "vyes", "vno"),
            "segment": [f"v{code}" for code in np.digitize(add_noise(signal, 0.6), [0, 1.6])],
            "weight": rng.uniform(0.5, 4, row_count).round(4),
            "fold": [row % 10 + 1 if row < 0.8 * row_count else None for row in range(row_count)],
        }
    )
