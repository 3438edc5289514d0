"""Names and values that contain SQL, Jinja, HTML or formula syntax are treated as plain text."""

import csv
import zipfile

import fastexcel

from tests.campaigns import SPECIAL_CATEGORIES, SPECIAL_COLUMN_NAMES, read_csv_as_text


def test_mailing_and_crm_files_contain_no_formula(hostile_run):
    path = hostile_run.output_directory / "mailing_file.xlsx"
    assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    assert fastexcel.read_excel(path).load_sheet(0).to_polars()["note"][0] == '@SUM(A1), "x"'
    for name in ("mailing_file.csv", "crm_scores.csv"):
        assert (
            read_csv_as_text(hostile_run.output_directory / name)["donor_id"]
            .str.starts_with("'=")
            .all()
        )


def test_features_list_and_rules_preserve_special_characters(hostile_run):
    features = hostile_run.query_table("from features")
    assert set(SPECIAL_COLUMN_NAMES.values()) - set(features.columns) == set()
    assert set(features["role_2"]) == set(SPECIAL_CATEGORIES.values())
    with (hostile_run.output_directory / "contact_list.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["note"] == '\'@SUM(A1), "x"'
    assert any("role is =2+2" in row["reasons"] for row in rows)
    assert not any(row[name][0] in "=+-@" for row in rows for name in ("id", "note", "reasons"))
    for sql, row_count in hostile_run.query_table("select rule_sql, people from tree_rules").rows():
        assert (
            hostile_run.query_table(f"from features where role = 'history' and {sql}").height
            == row_count
        )
