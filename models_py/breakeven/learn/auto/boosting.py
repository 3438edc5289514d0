"""Gradient-boosted trees, for the discontinuities and interactions an additive model misses."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from breakeven.common.arrays import FloatArray
from breakeven.errors import MISSING_OPENMP_MESSAGE
from breakeven.fitted import Expression
from breakeven.fitted.expressions import to_float_array
from breakeven.learn.auto.basis import NO_TERMS, Indices
from breakeven.learn.auto.features import TextLookupFeature
from breakeven.learn.auto.newton import AdditiveFit
from breakeven.learn.auto.outcomes import Outcome
from breakeven.learn.core.tree_import import from_booster

try:
    import lightgbm
except OSError as error:
    error.add_note(MISSING_OPENMP_MESSAGE)
    raise

MAX_FEATURES = 32
MAX_PAIRS = 8
LIGHTGBM_PARAMETERS = {
    "feature_fraction": 0.8,
    "lambda_l2": 1,
    "max_delta_step": 2,
    "min_data_per_group": 30,
    "cat_smooth": 20,
    "bin_construct_sample_cnt": 30_000,
    "feature_pre_filter": False,
    "seed": 0,
    "metric": "none",
    "verbose": -1,
    # Folds run in parallel instead, so that the result does not depend on the number of cores.
    "num_threads": 1,
    "deterministic": True,
    "force_row_wise": True,
}


@dataclass(frozen=True)
class BoosterConfig:
    """The hyperparameters that differ between the shallow and the deep booster."""

    leaf_count: int
    l1_penalty: float
    learning_rate: float
    max_trees: int


SHALLOW = BoosterConfig(leaf_count=8, l1_penalty=2, learning_rate=0.08, max_trees=250)
DEEP = BoosterConfig(leaf_count=48, l1_penalty=4, learning_rate=0.05, max_trees=200)


class BoostedFit:
    """Boosters for `outcome`, trained on the rows, top features and top pairs of `additive_fit`.

    Trees overfit high-cardinality features, so boosting starts from `initial_model`, which holds
    the additive fit's effects for those. Predictions are for the `held_out_rows` of `frame`.
    """

    def __init__(
        self,
        frame: pl.DataFrame,
        outcome: Outcome,
        additive_fit: AdditiveFit,
        held_out_rows: Indices,
    ) -> None:
        model, rows = additive_fit.model, additive_fit.rows
        self._frame, self._basis = frame, model.basis
        self._feature_indices = additive_fit.select_top_features(MAX_FEATURES)
        self._pairs = additive_fit.select_top_pairs(MAX_PAIRS)
        training_outcome = outcome.select_rows(rows)
        offsets = model.keep_high_cardinality_terms(0).predict_link(rows)
        self.initial_model = model.keep_high_cardinality_terms(
            training_outcome.null_link - offsets.mean()
        )
        features = [self._basis.features[index] for index in self._feature_indices]
        self._sources = [feature.source for feature in features]
        self._categories = [
            feature.categories if isinstance(feature, TextLookupFeature) else ()
            for feature in features
        ]
        self._parameters = LIGHTGBM_PARAMETERS | {"objective": outcome.objective}
        self._dataset = lightgbm.Dataset(
            self._build_matrix(rows),
            training_outcome.target,
            weight=training_outcome.count,
            init_score=offsets + self.initial_model.intercept,
            categorical_feature=[i for i, source in enumerate(self._sources) if source.is_text],
            params=self._parameters,
        ).construct()
        self._held_out_matrix = np.ascontiguousarray(
            self._build_matrix(held_out_rows), dtype=np.float32
        )
        self._boosters: dict[BoosterConfig, lightgbm.Booster] = {}
        # The held-out linear predictor is cached by configuration and by number of trees.
        self._links = {
            config: {0: self.initial_model.predict_link(held_out_rows)}
            for config in (SHALLOW, DEEP)
        }

    def _build_matrix(self, rows: Indices) -> FloatArray:
        """Return the boosters' inputs on `rows`, with shape (rows, features + pairs)."""
        feature_count = len(self._feature_indices)
        matrix = np.empty((feature_count + len(self._pairs), len(rows)))
        for column, index, source, categories in zip(
            matrix, self._feature_indices, self._sources, self._categories, strict=False
        ):
            if source.is_text:
                codes = self._basis.codes[index, rows]
                column[:] = np.where(codes < len(categories), codes, np.nan)
            else:
                column[:] = to_float_array(self._frame[source.name])[rows]
        for chunk, values in self._basis.iterate_term_values(NO_TERMS, self._pairs, rows):
            matrix[feature_count:, chunk] = values
        return matrix.T

    def _train_booster(self, config: BoosterConfig, tree_count: int) -> lightgbm.Booster:
        """Return the booster for `config`, with at least `tree_count` trees if splits remain."""
        if config not in self._boosters:
            overrides = {
                "num_leaves": config.leaf_count,
                "lambda_l1": config.l1_penalty,
                "learning_rate": config.learning_rate,
            }
            self._boosters[config] = lightgbm.Booster(self._parameters | overrides, self._dataset)
        for _ in range(tree_count - self._boosters[config].current_iteration()):
            self._boosters[config].update()
        return self._boosters[config]

    def predict_held_out_link(self, config: BoosterConfig, tree_count: int) -> FloatArray:
        """Return the held-out linear predictor after `tree_count` trees of the booster `config`.

        Predictions are incremental, so a new `tree_count` must exceed all earlier ones.
        """
        links = self._links[config]
        if tree_count not in links:
            booster, cached_count = self._train_booster(config, tree_count), max(links)
            links[tree_count] = links[cached_count].astype(np.float32)
            if booster.current_iteration() > cached_count:
                links[tree_count] += booster.predict(
                    self._held_out_matrix,
                    cached_count,
                    tree_count - cached_count,
                    raw_score=True,
                    num_threads=1,
                )
        return links[tree_count]

    def to_expression(self, config: BoosterConfig, tree_count: int) -> Expression:
        """Return the first `tree_count` trees of the booster `config`, without `initial_model`."""
        products = self._basis.build_products(self._pairs)
        categories = self._categories + [()] * len(products)
        booster = self._train_booster(config, tree_count)
        return from_booster(booster, [*self._sources, *products], categories, tree_count)
