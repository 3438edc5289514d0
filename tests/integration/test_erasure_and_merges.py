"""Erased and merged donors in `run`, `reconcile` and `forget`, on a simulated charity."""

from datetime import date
from types import SimpleNamespace

import polars as pl
import pytest

from breakeven.datasets import simulate_programme
from tests.campaigns import (
    PROGRAMME_AUDIENCE_DATE,
    PROGRAMME_KEYS,
    copy_run,
    read_csv_as_text,
    run_campaign,
    run_command,
)
from tests.stored_text import find_files_with_text, read_file_bytes

ID = pl.col("Donor ID")
KEYS = {key: PROGRAMME_KEYS[key] for key in ("transactions", "contacts", "joins", "evaluation")} | {
    "as_of": {"audience": PROGRAMME_AUDIENCE_DATE},
    "cost": 0.85,
    "models": ["cart"],
    "control_share": 0.1,
    "carry": ["Name"],
    "merged_into": "donor.Merged To",
}


def get_name(person_id):
    return f"Wyx{person_id[2:-2]}Vuj"


def replace_ids(table, new_ids):
    return table.with_columns(ID.replace(new_ids))


@pytest.fixture(scope="module")
def reconciled_run(tmp_path_factory):
    """A run that was reconciled after a listed responder was merged, through a chain of two."""
    simulation = simulate_programme(1500, 2)
    gifts, appeals, donors, responses = (
        table.with_columns(("QX" + ID.cast(pl.String) + "ZK").alias("Donor ID"))
        for table in (simulation.gifts, simulation.appeals, simulation.donors, simulation.answers())
    )
    donors = donors.with_columns(
        pl.lit(None, pl.String).alias("Merged To"), Name=ID.map_elements(get_name, pl.String)
    )
    directory = tmp_path_factory.mktemp("reconciled_run")
    result = run_campaign(directory, {"gifts": gifts, "appeals": appeals, "donors": donors}, **KEYS)

    listed_ids = read_csv_as_text(result.output_directory / "mailing_file.csv")["Donor ID"]
    responses = responses.filter(ID.is_in(listed_ids.implode()))
    merged_id, *responder_ids = responses["Donor ID"].unique(maintain_order=True)
    links = {merged_id: "QX1ZK", "QX1ZK": "QX2ZK"}
    new_donors = pl.DataFrame({"Donor ID": list(links.values())})
    donors = pl.concat([donors, new_donors], how="diagonal").with_columns(
        ID.replace_strict(links, default=None).alias("Merged To")
    )
    gifts = pl.concat([gifts, replace_ids(responses, {merged_id: "QX2ZK"})])
    donors.write_csv(directory / "donors.csv")
    gifts.write_csv(directory / "gifts.csv")
    reconciliation = run_command(directory, "reconcile", "gifts.csv")
    assert reconciliation.status == 0, reconciliation.stderr
    return SimpleNamespace(
        result=result,
        tables={"gifts": gifts, "appeals": appeals, "donors": donors},
        responses=responses,
        listed_ids=set(listed_ids),
        merged_id=merged_id,
        responder_ids=responder_ids,
    )


def test_reconcile_credits_gift_under_surviving_id_to_listed_id(reconciled_run):
    actual = reconciled_run.result.query_row("from reconciliation")
    assert actual["amount"] == pytest.approx(reconciled_run.responses["Amount"].sum())
    assert actual["responses"] == reconciled_run.responses["Donor ID"].n_unique()


def test_next_run_follows_exports_after_erasures_and_merges(reconciled_run, tmp_path):
    result, tables = copy_run(reconciled_run.result, tmp_path), dict(reconciled_run.tables)
    erased_id, rewritten_id, unlinked_id, truncated_id = reconciled_run.responder_ids[:4]
    erased_ids = [
        erased_id,
        min(reconciled_run.listed_ids - {*reconciled_run.responses["Donor ID"]}),
    ]
    for name, table in tables.items():
        table = replace_ids(table.remove(ID.is_in(erased_ids)), {rewritten_id: "QX3ZK"})
        # One donor keeps only a row in `donors`, and another only the response to the list.
        if name != "donors":
            table = table.remove(unlinked_id == ID)
            date_column = pl.col("Gift Date" if name == "gifts" else "Date Mailed")
            table = table.remove(truncated_id == ID, date_column < PROGRAMME_AUDIENCE_DATE)
        tables[name] = table
    keys = KEYS | {"as_of": {"audience": date(2027, 2, 1)}}
    result = run_campaign(result.directory, tables, **keys)

    absent_ids = [*erased_ids, rewritten_id, unlinked_id]
    matching_files = find_files_with_text(result.output_directory, *absent_ids)
    assert {name[:9] for name in matching_files} == {"runs/0001"}

    query = f"from contacts where role = 'history' and as_of_date = '{PROGRAMME_AUDIENCE_DATE}'"
    actual_amounts = dict(result.query_table(query)["id", "actual_amount"].rows())
    expected_amounts = dict.fromkeys(reconciled_run.listed_ids, 0) | dict(
        reconciled_run.responses.group_by("Donor ID").agg(pl.sum("Amount")).rows()
    )
    expected_amounts["QX2ZK"] = expected_amounts.pop(reconciled_run.merged_id)
    for person_id in (*absent_ids, truncated_id):
        del expected_amounts[person_id]
    assert actual_amounts == pytest.approx(expected_amounts)

    person_ids = [reconciled_run.merged_id, "QX2ZK"]
    survivor = result.query_row("""
        select
            (select sum(amount)::double from int_orders where id = 'QX2ZK') as amount,
            (select count(*) from int_past_contacts where id = 'QX2ZK') as contact_count
    """)
    assert survivor == {
        "amount": pytest.approx(tables["gifts"].filter(ID.is_in(person_ids))["Amount"].sum()),
        "contact_count": tables["appeals"].filter(ID.is_in(person_ids)).height + 1,
    }
    assert reconciled_run.merged_id not in result.query_table("from scores")["id"]
    assert not [name for name in result.query_table("from features").columns if "Merged" in name]


def test_forget_dry_run_lists_files_and_changes_none(reconciled_run, tmp_path):
    directory = copy_run(reconciled_run.result, tmp_path).directory
    person_id, original_files = reconciled_run.responder_ids[0], read_file_bytes(directory)
    result = run_command(directory, "forget", "--dry-run", person_id)
    assert read_file_bytes(directory) == original_files
    for name in find_files_with_text(result.output_directory, person_id):
        assert f"- {name}: " in result.stdout


def test_forget_leaves_no_trace_and_record_still_reconciles(reconciled_run, tmp_path):
    result = copy_run(reconciled_run.result, tmp_path)
    directory, output_directory = result.directory, result.output_directory
    person_ids = [reconciled_run.responder_ids[0], reconciled_run.merged_id]
    texts = [*person_ids, *map(get_name, person_ids)]
    assert len(find_files_with_text(output_directory, *texts)) == 9
    original_rows = read_csv_as_text(output_directory / "mailing_file.csv")
    original_features = result.query_table("from features")
    landing_directory = output_directory / ".build" / "warehouse_cache" / "landed"
    landing_directory.mkdir()
    reconciled_run.tables["donors"].write_parquet(landing_directory / "donor-0.parquet")

    # The first id is in another letter case, and the second is the listed record's survivor.
    erasure = run_command(directory, "forget", person_ids[0].lower(), "QX2ZK")
    assert erasure.status == 0, erasure.stderr
    assert find_files_with_text(output_directory, *texts) == set()
    assert [path.name for path in (output_directory / ".build").iterdir()] in ([], ["lock"])
    assert "donors.csv still has" in erasure.stdout
    expected_rows = original_rows.remove(ID.is_in(person_ids))
    assert read_csv_as_text(output_directory / "mailing_file.csv").equals(expected_rows)
    assert result.query_table("select columns(*)::varchar from mailing_file").equals(expected_rows)
    expected_features = original_features.remove(pl.col("id").is_in(person_ids))
    assert (
        result.query_table("from features").sort(pl.all()).equals(expected_features.sort(pl.all()))
    )
    assert result.query_row("select fold('a') as text") == {"text": "A"}

    assert run_command(directory, "reconcile", "gifts.csv").status == 0
    expected_amount = reconciled_run.responses.remove(ID.is_in(person_ids))["Amount"].sum()
    assert result.query_row("from reconciliation")["amount"] == pytest.approx(expected_amount)
    assert find_files_with_text(output_directory, *texts) == set()


@pytest.mark.long
def test_history_rows_of_merged_records_follow_their_transactions(tmp_path):
    ids = [f"P{index}" for index in range(300)]
    amounts = [10.0 + index % 7 if index % 3 == 0 else 0.0 for index in range(300)]
    # P0 responded and its survivor did not. P2 has a survivor that is not in the history.
    history = pl.DataFrame({"id": ids, "gift": amounts}).with_columns(
        survivor=pl.col("id").replace_strict({"P0": "P1", "P2": "N1"}, default=None)
    )
    log = pl.DataFrame(
        [
            (person_id, date(2025, 1 + index % 12, 9), 5 + index % 11)
            for index, person_id in enumerate(ids)
        ],
        ["id", "day", "amount"],
        orient="row",
    )
    result = run_campaign(
        tmp_path,
        {"history": history, "log": log},
        history="history.csv",
        id="id",
        amount="gift",
        cost=1,
        transactions={"file": "log.csv", "id": "id", "date": "day", "amount": "amount"},
        as_of={"history": date(2025, 12, 10)},
        merged_into="survivor",
        models=["cart"],
        evaluation={"folds": 2},
    )
    expected = dict(zip(ids[3:], amounts[3:], strict=True)) | {"P1": amounts[0], "N1": 0}
    actual = result.query_table("select id, actual_amount from contacts where role = 'history'")
    assert sorted(actual.rows()) == sorted(expected.items())
