from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from breakeven.config import parse_campaign
from breakeven.config.settings import Settings
from breakeven.datasets.cannibalization import NEXT_APPEAL_DATE, simulate_cannibalization
from breakeven.errors import InputError
from breakeven.ingestion.holdouts import RANDOMIZED_TABLE
from breakeven.ingestion.landing import to_landed_view
from breakeven.ingestion.sources import write_inputs
from tests.unit.config.campaign_keys import make_campaign

pytestmark = pytest.mark.long

HOLDOUT = {"column": "Group", "value": "Holdout"}
IS_HOLDOUT = pl.col("Group") == "Holdout"
CONTACTS = {"file": "appeals.csv", "id": "Donor ID", "date": "Date Mailed", "campaign": "Appeal"}
KEYS = {
    "transactions": {
        "file": "gifts.csv",
        "id": "Donor ID",
        "date": "Gift Date",
        "amount": "Amount",
    },
    "as_of": {"audience": str(NEXT_APPEAL_DATE), "window": "90"},
    "cost": "0.9",
}


@pytest.fixture(scope="module")
def charity():
    return simulate_cannibalization(2000, 4)


@pytest.fixture
def stage_holdouts(tmp_path, database, charity):
    """A function that returns the settings and the arms of a charity's exports."""

    def stage(appeals, holdout=HOLDOUT, recorded=None, gifts=charity.gifts, contacts=None, **keys):
        session, directory = database
        gifts.write_csv(tmp_path / "gifts.csv")
        appeals.write_csv(tmp_path / "appeals.csv")
        contacts = CONTACTS | {"holdout": holdout} | (contacts or {})
        campaign = make_campaign(KEYS, tmp_path, contacts=contacts, **keys)
        write_inputs(campaign, session, directory / "landed", recorded)
        arms = session.sql(f"from {to_landed_view(RANDOMIZED_TABLE)}").pl()
        return Settings.from_relation(session.sql("from raw.settings")), arms

    return stage


def select_complete_holdouts(appeals):
    is_complete = pl.col("Date Mailed") <= NEXT_APPEAL_DATE - timedelta(130)
    return appeals.filter(IS_HOLDOUT, is_complete)


def assert_controls_match(arms, holdouts):
    expected = holdouts.select(pl.col("Donor ID").cast(pl.String), "Appeal", "Date Mailed")
    actual = arms.filter("is_control").select("id", "code", "contact_date")
    assert sorted(actual.rows()) == sorted(expected.rows())


@pytest.mark.parametrize("holdout", [HOLDOUT, None], ids=["written", "inferred"])
def test_holdouts_with_complete_window_are_control_arm(stage_holdouts, charity, holdout):
    settings, arms = stage_holdouts(charity.appeals, holdout)
    assert (settings.mode.has_holdouts, settings.window_days) == (True, 90)
    assert_controls_match(arms, select_complete_holdouts(charity.appeals))
    assert arms.height == 2 * 2000


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("Date Mailed", pl.lit(None)),
        ("Date Mailed", pl.col("Date Mailed") - timedelta(9)),
        ("Appeal", pl.col("Appeal") + "-HO"),
    ],
    ids=["no date", "selection date", "own code"],
)
def test_holdout_rows_take_code_and_date_of_their_mailing(stage_holdouts, charity, column, value):
    changed = pl.when(IS_HOLDOUT).then(value).otherwise(column).alias(column)
    _, arms = stage_holdouts(charity.appeals.with_columns(changed))
    assert_controls_match(arms, select_complete_holdouts(charity.appeals))


def test_small_holdout_leaves_mode_unchanged(stage_holdouts, charity):
    appeals = charity.appeals.filter(~IS_HOLDOUT | (pl.int_range(pl.len()).hash() % 4 == 0))
    settings, arms = stage_holdouts(appeals)
    assert (settings.holdouts.status, settings.mode.has_control) == ("imprecise", False)
    assert arms.is_empty()


def test_offer_prices_leave_mode_unchanged(stage_holdouts, charity):
    settings, _ = stage_holdouts(charity.appeals, cost={"Letter": "1", "Phone": "4"})
    assert (settings.holdouts.status, settings.mode.has_control) == ("priced_offers", False)


def set_holdouts(appeals, is_holdout):
    group = pl.when(is_holdout).then(pl.lit("Holdout")).otherwise(pl.lit("Mailed"))
    return appeals.with_columns(Group=group)


def test_holdout_of_weakest_donors_is_refused(stage_holdouts, charity):
    weakest = charity.truth.bottom_k(400, by="expected_gift")["Donor ID"].to_list()
    is_holdout = pl.col("Donor ID").is_in(weakest) & (pl.int_range(pl.len()).hash() % 2 == 0)
    appeals = set_holdouts(charity.appeals, is_holdout)
    with pytest.raises(InputError, match=r"not drawn at random.*those held out"):
        stage_holdouts(appeals)


def test_permanent_holdout_is_refused_unless_marked(stage_holdouts, charity):
    appeals = set_holdouts(charity.appeals, pl.col("Donor ID") % 5 == 0)
    with pytest.raises(InputError, match="held out of other campaigns far more often"):
        stage_holdouts(appeals)
    settings, _ = stage_holdouts(appeals, HOLDOUT | {"random": "no"})
    assert settings.holdouts is None


@pytest.mark.parametrize(
    ("holdout", "expected_message"),
    [("Group", r"contacts.holdout: write"), ({"column": "Group"}, r"contacts.holdout.value is")],
)
def test_malformed_key_is_rejected(tmp_path, holdout, expected_message):
    keys = KEYS | {"contacts": CONTACTS | {"holdout": holdout}}
    with pytest.raises(InputError, match=expected_message):
        parse_campaign(tmp_path / "campaign.yml", overrides=[keys])


@pytest.mark.parametrize("is_exported", [False, True])
def test_recorded_control_groups_are_control_arm(stage_holdouts, charity, is_exported):
    appeals = charity.appeals
    # The exported mailing has another name and a later date than the run.
    recorded = appeals.select(
        id=pl.col("Donor ID").cast(pl.String),
        contact_date=pl.col("Date Mailed") - timedelta(3 if is_exported else 0),
        campaign=pl.col("Appeal") + (" run" if is_exported else ""),
        is_control=IS_HOLDOUT,
        is_coded=False,
        channel=pl.lit(None, pl.String),
    )
    mailed = appeals.filter(~IS_HOLDOUT).drop("Group")
    if not is_exported:
        mailed = mailed.head(50).with_columns(
            pl.lit(date(2025, 6, 1)).alias("Date Mailed"), Appeal=pl.lit("OLD")
        )
    settings, arms = stage_holdouts(mailed, None, recorded)
    assert (settings.mode.has_holdouts, settings.holdouts.is_exported) == (True, False)
    assert_controls_match(arms, select_complete_holdouts(appeals))


def build_recorded_contacts(appeals, channel=None):
    return appeals.select(
        id=pl.col("Donor ID").cast(pl.String),
        contact_date="Date Mailed",
        campaign="Appeal",
        is_control=IS_HOLDOUT,
        is_coded=False,
        channel=pl.lit(channel, pl.String),
    )


def test_contacts_that_follow_gifts_leave_control_groups_balanced(stage_holdouts, charity):
    mailed = charity.appeals.filter(~IS_HOLDOUT).select("Donor ID", "Date Mailed", "Appeal")
    acknowledgements = charity.gifts.select(
        "Donor ID", (pl.col("Gift Date") + timedelta(5)).alias("Date Mailed"), Appeal=pl.lit("TY")
    )
    recorded = build_recorded_contacts(charity.appeals)
    settings, _ = stage_holdouts(pl.concat([mailed, acknowledgements]), None, recorded)
    assert (settings.holdouts.status, settings.holdouts.imbalanced_count) == ("used", 0)


@pytest.mark.parametrize(
    ("interval_days", "reconciled_count", "expected_appeal_count"), [(100, 3, 1), (40, 1, 0)]
)
def test_control_group_of_plan_counts_only_if_no_other_appeal_affects_it(
    stage_holdouts, charity, interval_days, reconciled_count, expected_appeal_count
):
    first_date = NEXT_APPEAL_DATE - timedelta(400)
    appeals = pl.concat(
        charity.truth.select(
            "Donor ID",
            pl.lit(first_date + timedelta(index * interval_days)).alias("Date Mailed"),
            Appeal=pl.lit(f"P{index}"),
        )
        for index in range(3)
    )
    plan = set_holdouts(appeals, pl.col("Donor ID") % 2 == 0)
    recorded = build_recorded_contacts(plan.filter(pl.col("Appeal") < f"P{reconciled_count}"))
    settings, _ = stage_holdouts(plan.remove(IS_HOLDOUT).drop("Group"), None, recorded)
    control_count = plan.filter(IS_HOLDOUT, Appeal="P0").height
    removed_count = (reconciled_count - expected_appeal_count) * control_count
    assert settings.holdouts.imbalanced_count == removed_count


CHANNELS = {"channel": "Channel", "channels": {"Letter": "post", "Email": "email"}}


@pytest.mark.parametrize("holdout_channel", ["Email", "Letter"])
def test_holdouts_of_another_channel_are_in_no_arm(stage_holdouts, charity, holdout_channel):
    letters = charity.appeals.with_columns(Channel=pl.lit("Letter"))
    emails = letters.with_columns(
        pl.col("Donor ID").reverse().over("Appeal"),
        Appeal="E" + pl.col("Appeal"),
        Channel=pl.when(IS_HOLDOUT).then(pl.lit(holdout_channel)).otherwise(pl.lit("Email")),
    )
    _, arms = stage_holdouts(pl.concat([letters, emails]), contacts=CHANNELS, channel="post")
    assert_controls_match(arms, select_complete_holdouts(letters))
    assert arms.height == 2 * 2000


def test_holdouts_of_another_channel_alone_are_inferred_and_unused(stage_holdouts, charity):
    emails = charity.appeals.with_columns(Appeal="E" + pl.col("Appeal"), Channel=pl.lit("Email"))
    letters = charity.appeals.filter(~IS_HOLDOUT).with_columns(Channel=pl.lit("Letter"))
    appeals = pl.concat([letters, emails])
    settings, _ = stage_holdouts(appeals, None, contacts=CHANNELS, channel="post")
    assert (settings.holdouts.status, settings.mode.has_control) == ("unmatched", False)


@pytest.mark.parametrize(("channel", "is_used"), [("post", True), (None, True), ("email", False)])
def test_recorded_control_groups_count_for_their_channel(stage_holdouts, charity, channel, is_used):
    recorded = build_recorded_contacts(charity.appeals, channel)
    mailed = charity.appeals.filter(~IS_HOLDOUT).drop("Group")
    settings, _ = stage_holdouts(mailed, None, recorded, channel="post")
    assert settings.mode.has_holdouts is is_used


def test_window_doubles_when_holdouts_catch_up_after_it(stage_holdouts):
    charity = simulate_cannibalization(4000, 6, interval_days=91, deferred_share=0.8)
    settings, _ = stage_holdouts(charity.appeals, gifts=charity.gifts)
    assert (settings.holdouts.is_window_doubled, settings.window_days) == (True, 180)


def test_household_is_cluster(stage_holdouts, charity, tmp_path):
    ids = charity.truth["Donor ID"]
    pl.DataFrame({"Donor ID": ids, "Home": np.arange(len(ids)) // 2 + 1}).write_csv(
        tmp_path / "donors.csv"
    )
    join = {"name": "donors", "file": "donors.csv", "key": "Donor ID"}
    _, arms = stage_holdouts(charity.appeals, joins=[join], household="Home")
    households = (pl.col("id").cast(pl.Int64) - ids[0]) // 2
    assert arms["cluster_index"].n_unique() == arms.n_unique([households, "cluster_index"]) == 1000
