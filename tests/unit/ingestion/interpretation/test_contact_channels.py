"""The contact log's channels are inferred from its header and values, or else asked."""

from datetime import date

import polars as pl
import pytest
import yaml

from breakeven.common.macros import load_macros
from breakeven.config import parse_campaign
from breakeven.errors import InputError
from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import Recipe
from breakeven.ingestion.interpretation.contact_channels import parse_channel
from breakeven.ingestion.sources import read_exports

KEYS = {
    "transactions": {"file": "gifts.csv", "id": "id", "date": "day", "amount": "amount"},
    "contacts": {"file": "sent.csv", "id": "id", "date": "day", "campaign": "code"},
    "as_of": {"audience": "2026-06-01"},
    "cost": 1,
    "channel": "post",
}


@pytest.fixture
def read_channels(tmp_path):
    """Return a function that gives the `other_channel` of a contact with each of `cells`."""

    def read_contact_log(header, cells, contact_keys=None, is_in_calendar=False, **keys):
        ids = [f"P{index}" for index in range(len(cells))]
        gifts = pl.DataFrame({"id": ids, "day": date(2026, 5, 1), "amount": 10})
        sent = pl.DataFrame({"id": ids, "day": date(2026, 4, 1), "code": ids, header: cells})
        contacts = KEYS["contacts"] | (contact_keys or {})
        if is_in_calendar:
            sent.drop("id").write_csv(tmp_path / "calendar.csv")
            sent, contacts = sent["id", "code"], contacts | {"calendar": "calendar.csv"}
        gifts.write_csv(tmp_path / "gifts.csv")
        sent.write_csv(tmp_path / "sent.csv")
        text = yaml.safe_dump(KEYS | keys | {"contacts": contacts})
        campaign = parse_campaign(tmp_path / "campaign.yml", text.encode())
        with open_sandbox_database(Recipe()) as (session, directory):
            _, interpreter = read_exports(campaign, session, directory / "files")
            interpreter.raise_open_items()
            macros, recipe = load_macros(), interpreter.build_recipe().to_macro_context()
            typed_tables = (
                f"({macros.select_typed_columns(recipe, source, f'landed__{source}')})"
                for source in ("contacts", "calendar")
            )
            rows = macros.select_contact_rows(recipe, *typed_tables)
            return session.sql(f"from ({rows}) order by id").pl()["other_channel"].to_list()

    return read_contact_log


@pytest.mark.parametrize(
    ("expected", "cells"),
    [
        ("post", ["Direct Mail", "DM", "Brief", "Courrier", "Correo postal", "Mailing"]),
        ("email", ["E-Mail", "e_mail", "E-Mail-Mailing", "Courrier électronique", "eBlast"]),
        ("phone", ["Phone call", "Téléphone", "Teléfono", "Telefoon", "Anruf"]),
        ("sms", ["SMS", "Text message", "Mensaje de texto"]),
        (None, ["Pack 7", "Post + Email", "No email", "Newsletter", "Mail"]),
    ],
)
def test_cell_names_one_channel_or_none(expected, cells):
    assert list(map(parse_channel, cells)) == [expected] * len(cells)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Channel", ["Mail", "Email"]),
        ("Contact Type", ["Letter", "e-mail"]),
        ("Kanal", ["Brief", "Mail"]),
        ("Type d'envoi", ["Courrier", "Courriel"]),
        ("Medio", ["Correo", "Correo electrónico"]),
    ],
)
def test_column_of_channels_is_inferred(read_channels, header, cells):
    assert read_channels(header, cells) == [None, "email"]


def test_calendar_can_hold_the_channel(read_channels):
    actual = read_channels("Kanaal", ["Post", "E-mail"], is_in_calendar=True, channel="email")
    assert actual == ["post", None]


@pytest.mark.parametrize(
    ("header", "cells"), [("Response Channel", ["Post", "Email"]), ("Type", ["Warm", "Cold"])]
)
def test_column_about_something_else_is_not_used(read_channels, header, cells):
    assert read_channels(header, cells) == [None, None]


def test_unknown_and_blank_values_are_questions_until_answered(read_channels):
    cells = ["Post", "O'Pack {{ 7 }}", None]
    with pytest.raises(InputError, match="2 questions are open") as error:
        read_channels("Channel", cells)
    assert "contacts:\n  channels:\n" in str(error.value)
    assert "# (blank): post" in str(error.value)
    answers = {"channels": {"o'pack {{ 7 }}": "other", "(blank)": "sms"}}
    assert read_channels("Channel", cells, answers) == [None, "other", "sms"]


def test_channels_under_an_unknown_header_are_a_question(read_channels):
    cells = ["Post", "Email"]
    with pytest.raises(InputError, match="Is it how each contact was sent"):
        read_channels("Xq", cells)
    assert read_channels("Xq", cells, {"channel": "xq"}) == [None, "email"]
    assert read_channels("Xq", cells, exclude=["contacts.Xq"]) == [None, None]


def test_campaign_with_no_channel_needs_one_only_for_a_mixed_log(read_channels):
    assert read_channels("Channel", ["Email", "E-mail"], channel="") == [None, None]
    with pytest.raises(InputError, match="By which channel does the coming campaign go"):
        read_channels("Channel", ["Post", "Email"], channel="")


def test_log_with_no_contact_by_the_campaigns_channel_is_an_error(read_channels):
    with pytest.raises(InputError, match="channel is post, but no past contact went that way"):
        read_channels("Channel", ["Email", "SMS"])
