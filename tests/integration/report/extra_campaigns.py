"""Campaigns of kinds that no shared fixture covers. The long tests run each of them once."""

import polars as pl
import yaml

from benchmarks.campaigns import build_donors_settings, build_hillstrom_settings
from benchmarks.decisions import APPEALS, RECRUITMENT_SETTINGS
from breakeven.common.paths import PROJECT_ROOT
from breakeven.datasets.recruitment import simulate_recruitment
from tests.campaigns import (
    MONEY_KEYS,
    PROGRAMME_KEYS,
    build_programme_tables,
    run_campaign,
    simulate_donors,
)
from tests.integration import test_offers, test_plan

STUDY_PATH = PROJECT_ROOT / "models_py/breakeven/datasets/campaigns/kdd98/tree_study.yml"
FAST_KEYS = {"models": ["auto", "cart"], "evaluation": {"folds": 2}}


def run_plan_campaign(directory):
    plan = {"campaigns": APPEALS, "most_per_person": 3}
    keys = (
        test_plan.PLAN_KEYS
        | FAST_KEYS
        | {"name": PROGRAMME_KEYS["name"], "plan": plan, "budget": 2000}
    )
    return run_campaign(directory, build_programme_tables(), **keys)


def run_offers_campaign(directory):
    history, audience = (
        test_offers.simulate_offer_experiment(20_000, 1)[0],
        test_offers.simulate_offer_experiment(3000, 2)[0],
    )
    tables = {"history": history, "audience": audience["id", "usual", "age"]}
    return run_campaign(directory, tables, **test_offers.OFFER_KEYS, cost="cost")


def run_later_campaign(directory):
    simulation = simulate_recruitment(20_000, seed=1)
    tables = {
        "history": simulation.history,
        "audience": simulation.audience,
        "gifts": simulation.gifts,
    }
    return run_campaign(directory, tables, **RECRUITMENT_SETTINGS, **FAST_KEYS)


def run_capped_campaign(directory):
    """Run a campaign in which every contact is profitable, and the budget covers half."""
    history, audience = simulate_donors(4000, 1)[0], simulate_donors(3000, 2)[0].drop("gift")
    keys = MONEY_KEYS | FAST_KEYS | {"cost": 0.2, "budget": 300, "currency": "£"}
    return run_campaign(
        directory,
        {"history": history.with_columns(pl.col("gift") * 20), "audience": audience},
        **keys,
    )


def run_donors_study_campaign(directory, data_directory):
    study = yaml.safe_load(STUDY_PATH.read_text())
    return run_campaign(
        directory,
        **build_donors_settings(data_directory),
        **{key: study[key] for key in ("evaluation", "models")},
    )


def run_hillstrom_campaign(directory, data_directory, cost=0.1):
    return run_campaign(directory, **build_hillstrom_settings(data_directory, cost), margin=0.3)
