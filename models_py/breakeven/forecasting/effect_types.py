"""Campaign effects: how well a campaign did as a whole, given the people whom it went to.

An effect recalibrates a model's outputs for one campaign:

    logit(p_response) -> logit_intercept + logit(p_response)
    log(expected_amount) -> log_amount_offset + log(expected_amount)
"""

from typing import NamedTuple

from breakeven.common.arrays import BoolArray, FloatArray

# The prior scale of a campaign's effect on log amounts, relative to its effect on the log-odds.
AMOUNT_SCALE = 0.4


class CampaignEffects(NamedTuple):
    """The measured effects of past campaigns. Each field has one value for each campaign."""

    logit_offset: FloatArray
    logit_offset_variance: FloatArray
    log_amount_offset: FloatArray
    log_amount_offset_variance: FloatArray
    # The derivative of log revenue with respect to `logit_offset`.
    elasticity: FloatArray

    def select_campaigns(self, mask: BoolArray) -> "CampaignEffects":
        """Return the effects of the campaigns for which `mask` is true."""
        return CampaignEffects(*(values[mask] for values in self))


class CampaignEffectForecast(NamedTuple):
    """The forecast effect of one campaign. The default changes nothing."""

    logit_intercept: float = 0.0
    log_amount_offset: float = 0.0
    # The standard error of log revenue that is due to the effect.
    log_revenue_sd: float = 0.0
    is_season_seen: bool = True

    @property
    def coefficients(self) -> tuple[float, float]:
        return self.logit_intercept, self.log_amount_offset


# The names of `CampaignEffectForecast.coefficients`.
COEFFICIENT_NAMES = CampaignEffectForecast._fields[:2]
