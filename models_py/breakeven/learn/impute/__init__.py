"""Imputation by tiers of the missing value ratio."""

from breakeven.learn.impute.imputer import TierImputer
from breakeven.learn.impute.tiers import imputation_tiers

__all__ = ["TierImputer", "imputation_tiers"]
