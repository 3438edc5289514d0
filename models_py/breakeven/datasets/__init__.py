"""Simulators with known ground truth, and the public data sets of the KDD Cups."""

from breakeven.datasets.programme import Programme, simulate_programme
from breakeven.datasets.retailer import Retailer, simulate_retailer
from breakeven.datasets.simulator import SimulatedPeople, simulate

__all__ = [
    "Programme",
    "Retailer",
    "SimulatedPeople",
    "simulate",
    "simulate_programme",
    "simulate_retailer",
]
