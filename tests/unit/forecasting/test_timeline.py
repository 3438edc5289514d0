from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from breakeven.forecasting.timeline import build_timeline
from tests.unit.training.builders import (
    CONTACT_LOG_KEYS,
    LOG_KEYS,
    make_settings,
    make_timeline,
)

HISTORY = pl.DataFrame(
    {
        "campaigns_ago": [0, 1, 1, 1],
        "campaign": ["new", "old", "old", "old"],
        "as_of_date": pl.Series([100, 12, 10, 11]).cast(pl.Date),
        "settled_on": pl.Series([130, 42, 40, 41]).cast(pl.Date),
        "response_bits": [0, 1, 2, 0],
        "source_row": None,
    }
)
TOTALS = pl.DataFrame({"as_of_date": [date(1970, 1, 3)]})


@pytest.mark.parametrize(
    ("keys", "reaches_everybody"), [(LOG_KEYS, True), (CONTACT_LOG_KEYS, False)]
)
def test_timeline_summarizes_campaigns_oldest_first(keys, reaches_everybody):
    timeline = build_timeline(make_settings(keys, log_start=date(1970, 1, 3)), HISTORY, TOTALS)
    assert timeline.names == ["old", "new"]
    assert timeline.send_days.tolist() == [10, 100]
    assert timeline.label_complete_days.tolist() == [42, 130]
    assert (timeline.row_counts.tolist(), timeline.responder_counts.tolist()) == ([3, 1], [2, 0])
    assert (timeline.log_start_day, bool(timeline.window_totals)) == (2, reaches_everybody)


def test_single_campaign_has_no_timeline():
    assert build_timeline(make_settings(), HISTORY.filter(campaign="old"), TOTALS) is None


@pytest.mark.parametrize(
    ("timeline", "expected"),
    [
        pytest.param(make_timeline(np.arange(10) * 200, 30), [6, 7, 8, 9], id="last two years"),
        pytest.param(make_timeline(np.arange(5) * 40, 30), [3, 4], id="later half of a short log"),
        pytest.param(make_timeline([0, 10, 20], 30), [], id="no outcome is complete"),
        pytest.param(make_timeline([0, 400], 30, responder_count=19), [], id="few responders"),
    ],
)
def test_test_campaigns_are_recent_and_have_earlier_outcomes(timeline, expected):
    assert timeline.select_test_campaigns().tolist() == expected


def test_only_campaigns_in_the_logs_first_year_lack_lookback_coverage():
    timeline = make_timeline([0, 365.25 / 2, 400], 30, log_start_day=0)
    assert timeline.lookback_coverage.tolist() == [0.1, 0.5, 1]


def test_campaign_of_a_few_contacts_is_never_a_test():
    row_counts = np.array([1000, 1000, 1000, 1000, 6, 1000, 1, 21])
    timeline = replace(
        make_timeline(np.arange(8) * 200, 30),
        row_counts=row_counts,
        responder_counts=np.array([100, 100, 100, 100, 6, 0, 0, 2]),
    )
    assert timeline.select_test_campaigns().tolist() == [3, 5]
