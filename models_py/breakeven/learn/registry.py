"""The learners that `models`, `impute` and `select` can name. Importing this loads no estimator."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal

# Estimators' parameters that come from the campaign's own keys, or that take Python objects.
RESERVED_PARAMETERS = {
    "cost",
    "random_state",
    "classifier",
    "regressor",
    "estimators",
    "stumps",
    "tree",
}


@dataclass(frozen=True)
class Learner:
    """A learner's estimators, each named as `module.Class` below `breakeven.learn`, and traits."""

    # A classifier of the response; for the kind "tree", a regressor of the outcome.
    estimator: str | None = None
    # Fits the probability and the amount together. Without one, `auto` supplies the amount.
    amount_estimator: str | None = None
    defaults: dict[str, Any] = field(default_factory=dict)
    kind: Literal["model", "tree", "baseline"] = "model"
    # Decides whom to contact by a rule with a multiplier, alpha, not by expected profit alone.
    has_alpha: bool = False
    # Its rules are for people to read, so it gets no rare category and no uninterpretable feature.
    is_interpretable: bool = False
    # At its default settings, it trains on a subsample of a large table's non-responders.
    is_subsampled: bool = False
    # If set, its only features. Imputation and selection do not apply to them.
    features: tuple[str, ...] = ()

    @property
    def needs_amounts(self) -> bool:
        return self.estimator is None and self.amount_estimator is not None

    def build_estimator(
        self, settings: dict[str, Any], seed: int, has_amounts: bool = False
    ) -> Any:
        """Return the unfitted estimator with `settings` and `seed`; of amounts if asked."""
        path = (has_amounts and self.amount_estimator) or self.estimator or self.amount_estimator
        module, _, name = f"breakeven.learn.{path}".rpartition(".")
        estimator = getattr(import_module(module), name)()
        random_state = {"random_state": seed} if "random_state" in estimator.get_params() else {}
        return estimator.set_params(**(self.defaults | random_state | settings))

    def list_setting_names(self) -> set[str]:
        """Return the estimator's parameters that a campaign may set."""
        return set(self.build_estimator({}, 0).get_params()) - RESERVED_PARAMETERS


# From the simplest to the least simple, which decides between models that do equally well.
MODELS = {
    "cart": Learner(
        "trees.CartRegressor",
        defaults={"cp": "cv", "cv": 5, "min_samples_leaf": 0.02, "max_leaf_nodes": 30},
        kind="tree",
        is_interpretable=True,
        is_subsampled=True,
    ),
    "ctree": Learner(
        "trees.ConditionalTreeRegressor", defaults={"min_samples_leaf": 0.02}, kind="tree"
    ),
    "stumps": Learner("stumps.BoostedStumps"),
    "model_tree": Learner("model_tree.LogisticModelTree"),
    "stacked_tree": Learner("stacking.StackedModelTree"),
    "two_stage": Learner(amount_estimator="two_stage.TwoStageProfitEstimator", has_alpha=True),
    "auto": Learner("auto.ResponseModel", "auto.ProfitModel"),
    "mlp": Learner("mlp.Perceptron"),
    "blend": Learner("blend.AucBlend"),
}
# Compared wherever their first feature is in use.
BASELINES = {
    "rfm": Learner(
        kind="baseline", features=("log_recency_days", "log_frequency", "log_mean_amount")
    ),
}
IMPUTERS = {"tiers": Learner("impute.TierImputer")}
SELECTORS = {
    "tree_votes": Learner("tree_votes.TreeVoteSelector", kind="tree"),
    **{
        method: Learner("ranking.RankedSelector", defaults={"method": method})
        for method in ("information_gain", "likelihood_ratio")
    },
}
LEARNERS = MODELS | BASELINES | IMPUTERS | SELECTORS
