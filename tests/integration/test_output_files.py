"""The contact list, the mailing file and the CRM's scores."""

import csv

import fastexcel
import pytest

from tests.campaigns import build_money_tables, read_csv_as_text


def test_contact_list_excludes_suppressed_and_control_ids(money_run):
    with (money_run.output_directory / "contact_list.csv").open() as file:
        rows = list(csv.DictReader(file))
    listed_ids = [row["id"] for row in rows]
    assert (
        listed_ids
        == money_run.query_table("select id from scores where is_selected order by rank")[
            "id"
        ].to_list()
    )
    assert not set(listed_ids) & set(build_money_tables()["suppress"]["donor_id"])
    control_ids = money_run.query_table("from control_group")["id"]
    assert not set(listed_ids) & set(control_ids)
    assert len(control_ids) / (len(control_ids) + len(listed_ids)) == pytest.approx(0.1, abs=0.03)
    assert all(row["name"] == f"Donor {row['id']}" for row in rows)
    assert all(1 <= len(row["reasons"].split("; ")) <= 3 for row in rows)


def test_mailing_file_keeps_leading_zeros_and_omits_scores(money_run):
    sheet = (
        fastexcel.read_excel(money_run.output_directory / "mailing_file.xlsx")
        .load_sheet(0)
        .to_polars()
    )
    assert sheet.columns == ["donor_id", "name", "ask_1", "ask_2", "ask_3", "source_code"]
    assert sheet["donor_id"].to_list() == sorted(
        read_csv_as_text(money_run.output_directory / "contact_list.csv")["id"]
    )
    assert sheet["donor_id"].str.starts_with("0").all()
    assert sheet["ask_1"].dtype.is_numeric()
    csv_table = read_csv_as_text(money_run.output_directory / "mailing_file.csv")
    assert csv_table.cast(sheet.schema).equals(sheet)


def test_crm_scores_give_every_audience_member_a_status(money_run):
    crm_scores, forecast = (
        read_csv_as_text(money_run.output_directory / "crm_scores.csv"),
        money_run.query_row("from forecast"),
    )
    assert crm_scores["donor_id"].n_unique() == crm_scores.height == forecast["audience"]
    status_counts = dict(crm_scores["status"].value_counts().rows())
    assert [status_counts[status] for status in ("contact", "control", "suppressed")] == [
        forecast[column] for column in ("contacts", "held_back", "suppressed")
    ]
    assert crm_scores["decile"].drop_nulls().cast(int).unique().sort().to_list() == list(
        range(1, 11)
    )
    assert crm_scores["date"].str.to_date().n_unique() == 1
