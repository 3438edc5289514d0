"""Whom to contact in the next campaign, what it will earn, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from breakeven.api import CampaignResult as CampaignResult
    from breakeven.api import ReconciliationResult as ReconciliationResult
    from breakeven.api import reconcile_campaign as reconcile_campaign
    from breakeven.api import run_campaign as run_campaign

# Each name is imported from its module on first use, so that `import breakeven` loads no library.
_MODULES = {
    "run_campaign": "api",
    "reconcile_campaign": "api",
    "CampaignResult": "api",
    "ReconciliationResult": "api",
    "InputError": "errors",
    "LockError": "errors",
    "AucBlend": "learn.blend",
    "BoostedStumps": "learn.stumps",
    "CartClassifier": "learn.trees",
    "CartRegressor": "learn.trees",
    "ConditionalTreeClassifier": "learn.trees",
    "ConditionalTreeRegressor": "learn.trees",
    "LogisticModelTree": "learn.model_tree",
    "ProfitModel": "learn.auto",
    "ResponseModel": "learn.auto",
    "TreeVoteSelector": "learn.tree_votes",
    "TwoStageProfitEstimator": "learn.two_stage",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'breakeven' has no attribute {name!r}")
    return getattr(import_module(f"breakeven.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
