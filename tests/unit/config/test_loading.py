from datetime import date

import pytest

from breakeven.config import Campaign, load_campaign
from breakeven.config.loading import check_models
from breakeven.errors import InputError

MINIMAL_CAMPAIGN = "history: h.csv\namount: gift\ncost: 0.68\n"


def load_text(tmp_path, text, encoding="utf-8"):
    (tmp_path / "campaign.yml").write_bytes(text.encode(encoding))
    return load_campaign(tmp_path / "campaign.yml")


def test_load_campaign_reports_all_errors_with_suggestions(tmp_path):
    with pytest.raises(InputError) as error_info:
        load_text(
            tmp_path, "history: h.csv\namount: g\nmargn: 1\nmax_missing: 2\nevaluation: {fold: 3}"
        )
    lines = str(error_info.value).splitlines()
    assert len(lines) == 4
    for part in ("Did you mean 'margin'", "Did you mean 'folds'", "max_missing", "cost is missing"):
        assert any(part in line for line in lines)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("cost: 1", "given twice"),
        ("models: [autoo]", "Did you mean 'auto'"),
        ("models: []", "at least 1"),
        ("value: 3", "value is for a response"),
        ("baseline_share: 0.1", "baseline_share needs baseline"),
        ("weight: w\npopulation_rate: 0.1", "Keep one"),
        ("as_of: {history: 01/02/2024}", "year-month-day"),
        ("as_of: {history: 2024-01-02, window: soon}", "90 days"),
        ("audience: a.csv\nas_of: {history: 2024-01-02}", "as_of.audience is missing"),
        ("types: {age: integer}", "not a type"),
        ("joins: [{name: a b, file: f, key: k}]", "cannot name a table"),
        ("joins: [{name: past_contacts, file: f, key: k}]", "cannot name a table"),
        ("models: [{cart: {cp: '%5'}}]", "models.1: '%5' cannot be read"),
        ("joins: [{name: a, file: f, key: k, date: d}]", "as_of is missing"),
        ("suppress: s.csv", "needs id"),
        ("budget: .nan", "budget"),
        ("treatment: arm", "mapping of column, control"),
        ("path: elsewhere", "unknown key"),
        ("keep: [a", "not valid YAML"),
    ],
)
def test_load_campaign_error_names_cause(tmp_path, extra, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, MINIMAL_CAMPAIGN + extra)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_load_campaign_keeps_names_as_text_through_json(tmp_path, encoding):
    text = "id: 007\nexclude: [no, 1e3]\naudience:\nas_of: {history: 2024-01-02, window: 2 weeks}\n"
    campaign = load_text(
        tmp_path, MINIMAL_CAMPAIGN + text + "models: [{cart: {cp: 1e-3}}]", encoding
    )
    assert (campaign.id, campaign.exclude, campaign.audience) == ("007", ["no", "1e3"], None)
    assert (campaign.as_of.history, campaign.as_of.window) == (date(2024, 1, 2), 14)
    assert campaign.models[0].settings == {"cp": 0.001}
    assert Campaign.model_validate_json(campaign.model_dump_json()) == campaign


def test_candidates_are_labelled_by_differing_settings(tmp_path):
    grid = "models: [auto, {ctree: {alpha: 0.1, max_depth: [2, 3]}}, auto]"
    labels = [
        candidate.label for candidate in load_text(tmp_path, MINIMAL_CAMPAIGN + grid).candidates
    ]
    assert labels == ["auto", "ctree(max_depth=2)", "ctree(max_depth=3)"]


def test_check_models_rejects_unknown_setting(tmp_path):
    with pytest.raises(InputError, match=r"cart has no setting 'max_dept'.*mean 'max_depth'"):
        check_models(load_text(tmp_path, MINIMAL_CAMPAIGN + "models: [{cart: {max_dept: 2}}]"))


def get_error_lines(tmp_path, extra):
    with pytest.raises(InputError) as error_info:
        load_text(tmp_path, MINIMAL_CAMPAIGN + extra)
    return [line.partition("campaign.yml: ")[2] for line in str(error_info.value).splitlines()]


@pytest.mark.parametrize(
    ("extra", "key_path", "suggestion"),
    [
        ("joins: [{name: a, file: f, kee: k}]", "joins.1.kee", "key"),
        ("files: {h.csv: {header_rows: 1}}", "files.h.csv.header_rows", "header_row"),
        ("suppress: [{wher: a}]", "suppress.1.wher", "where"),
        ("transactions: {currency: {rate: {}}}", "transactions.currency.rate", "rates"),
        ("later_value: {spam: 1 year}", "later_value.spam", "span"),
        ("plan: {campaigns: [{dat: 2026-01-01}]}", "plan.campaigns.1.dat", "date"),
    ],
)
def test_unknown_key_gets_suggestion_from_its_section(tmp_path, extra, key_path, suggestion):
    expected = f"unknown key {key_path!r}. Did you mean {suggestion!r}?"
    assert expected in get_error_lines(tmp_path, extra)


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ("margin: 0", "margin is '0'. It should be greater than 0."),
        ("margin: 2", "margin is '2'. It should be less than or equal to 1."),
        ("seed: 2147483648", "seed is '2147483648'. It should be less than 2147483648."),
        ("budget: inf", "budget is 'inf'. It should be a finite number."),
        ("name: [a]", "name is ['a']. It should be a valid string."),
        ("exceptional_gifts: no", "exceptional_gifts is 'no'. It should be 'apart' or 'keep'."),
    ],
)
def test_invalid_value_error_states_requirement(tmp_path, extra, expected):
    assert get_error_lines(tmp_path, extra) == [expected]


def load_prices(tmp_path, text):
    return load_text(tmp_path, f"history: h.csv\nresponse: y\ncost: '{text}'\nvalue: '{text}'\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "£1.50": 1.5,
        "1,50": 1.5,
        "0,85 €": 0.85,
        "0,850": 0.85,
        "85p": 0.85,
        "EUR 2": 2,
        "$1,500.25": 1500.25,
        "1.500,25 €": 1500.25,
        "2024 cost": "2024 cost",
        "Cost £": "Cost £",
    }.items(),
)
def test_load_campaign_parses_formatted_prices(tmp_path, text, expected):
    campaign = load_prices(tmp_path, text)
    assert (campaign.cost, campaign.value) == (expected, expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1,500", "1500 or 1.500"), ("£1.50 each", "plain number"), ("£-1", "must be from 0")],
)
def test_load_campaign_rejects_invalid_price(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load_prices(tmp_path, text)
