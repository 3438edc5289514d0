"""The target of a stage, with its GLM family: the link, the likelihood and its derivatives.

In this package, `link` is the linear predictor. `gradient` is the first derivative of the log
likelihood with respect to it, and `hessian` is the expected negative second derivative.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.calibration import compute_log_losses


@dataclass(frozen=True)
class Outcome:
    """Each row's `target` and its effective `count`, the row's weight in the likelihood."""

    target: FloatArray
    count: FloatArray

    objective: ClassVar[str]  # LightGBM's name for the loss

    def select_rows(self, rows: NDArray[np.intp]) -> Self:
        """Return the outcome restricted to `rows`."""
        return replace(self, target=self.target[rows], count=self.count[rows])

    @property
    def mean(self) -> float:
        return float(np.average(self.target, weights=self.count))

    @property
    def null_link(self) -> float:
        """The linear predictor of the null (intercept-only) model."""
        raise NotImplementedError

    @property
    def link_range(self) -> tuple[float, float]:
        """The bounds to which the linear predictor is clipped."""
        return -np.inf, np.inf

    def list_variants(self) -> list["Outcome"]:
        """Return this outcome, then any others that estimate the same link up to a constant."""
        return [self]

    def compute_row_losses(self, link: FloatArray) -> FloatArray:
        """Return each row's negative log likelihood at `link`, for a dispersion of 1."""
        raise NotImplementedError

    def compute_derivatives(self, link: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return each row's gradient and hessian at `link`, for a dispersion of 1."""
        raise NotImplementedError

    def compute_loss(self, link: FloatArray) -> float:
        """Return the total negative log likelihood at `link`, for a dispersion of 1."""
        return float(self.compute_row_losses(link).sum())

    def estimate_dispersion(self, link: FloatArray) -> float:
        """Return the moment estimate of the dispersion parameter at `link`."""
        gradient, hessian = self.compute_derivatives(link)
        return max(float(gradient @ gradient / hessian.sum()), 1e-4)


class BernoulliOutcome(Outcome):
    """A target of 0 or 1, with the logit link."""

    objective = "binary"

    @property
    def null_link(self) -> float:
        return float(logit(self.mean))

    def compute_row_losses(self, link: FloatArray) -> FloatArray:
        return self.count * compute_log_losses(link, self.target)

    def compute_derivatives(self, link: FloatArray) -> tuple[FloatArray, FloatArray]:
        probability = expit(link)
        variance = probability * (1 - probability) + 1e-9
        return self.count * (self.target - probability), self.count * variance

    def estimate_dispersion(self, link: FloatArray) -> float:
        return 1.0


class GammaOutcome(Outcome):
    """A positive target, with the log link and a standard deviation proportional to the mean."""

    objective = "gamma"

    @property
    def null_link(self) -> float:
        return float(np.log(self.mean))

    @property
    def link_range(self) -> tuple[float, float]:
        return float(np.log(self.target.min())), float(np.log(self.target.max()))

    def list_variants(self) -> list[Outcome]:
        # The log-normal variant is far less sensitive to a few very large amounts.
        return [self, GaussianOutcome(np.log(self.target), self.count)]

    def compute_row_losses(self, link: FloatArray) -> FloatArray:
        return self.count * (self.target * np.exp(-link) + link)

    def compute_derivatives(self, link: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self.count * (self.target * np.exp(-link) - 1), self.count


class GaussianOutcome(Outcome):
    """A real-valued target, with the identity link."""

    @property
    def null_link(self) -> float:
        return self.mean

    def compute_row_losses(self, link: FloatArray) -> FloatArray:
        return self.count * (self.target - link) ** 2 / 2

    def compute_derivatives(self, link: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self.count * (self.target - link), self.count
