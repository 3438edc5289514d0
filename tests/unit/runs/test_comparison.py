from breakeven.runs.comparison import compare_lists, format_comparison
from tests.recorded_runs import RECORDED_KEYS, build_decision, write_record


def build_input(source, file, row_count, digest):
    return {"source": source, "file": file, "row_count": row_count, "digest": digest}


def test_changes_of_the_list_are_grouped_by_reason(tmp_path):
    old_rows = [*map(build_decision, "abcde"), build_decision("f", "housemate", "cost")]
    new_rows = [
        build_decision("a", offer="Card"),
        build_decision("b", "suppressed", "Note = {x}"),
        build_decision("c", "not selected", "budget"),
        *map(build_decision, "fg"),
    ]
    old = write_record(tmp_path, 1, old_rows)
    new = write_record(tmp_path, 2, new_rows, merges={"d": "a"})
    assert dict(compare_lists(old, new)["id", "change"].rows()) == (
        {"a": "stayed"} | dict.fromkeys("bcde", "left") | dict.fromkeys("fg", "joined")
    )
    assert format_comparison(old, new).splitlines()[2:] == [
        "The list went from 5 to 3 people: 2 joined, 4 left and 1 stayed.",
        "Those who joined were before:",
        "- not expected to repay the cost: 1",
        "- not in the audience: 1",
        "Those who left are now:",
        "- beyond the budget: 1",
        "- merged into another record: 1",
        "- not in the audience: 1",
        "- suppressed by 'Note = {x}': 1",
        "The offer changed for 1 of those who stayed.",
        "",
        *(f"{title}: the same." for title in ("Inputs", "Settings", "Code", "Model")),
    ]


def test_changed_inputs_settings_code_and_model_are_named(tmp_path):
    rows = [build_decision("a", "not selected", "cost")]
    old_inputs = [
        build_input("history", "a.csv", 10, "1"),
        build_input("audience", "b.csv", 5, "2"),
    ]
    new_inputs = [
        build_input("history", "c.csv", 12, "3"),
        build_input("audience", "b.csv", 5, "4"),
        build_input("suppress", "d.csv", 1, "5"),
    ]
    keys = RECORDED_KEYS | {"cost": 0.85, "evaluation": {"folds": 3}, "suppress": "d.csv"}
    old_keys = RECORDED_KEYS | {"evaluation": {"folds": 2}, "margin": 1}
    old = write_record(tmp_path, 1, rows, old_keys, inputs=old_inputs)
    new = write_record(tmp_path, 2, rows, keys, inputs=new_inputs, version="1.1", model_hash="b")
    assert {line for line in format_comparison(old, new).splitlines() if line[:1] == "-"} == {
        "- history, c.csv in place of a.csv: from 10 to 12 rows (+2)",
        "- audience, b.csv: other contents, still with 5 rows",
        "- suppress, d.csv: added (1 row)",
        "- cost: from 1 to 0.85",
        "- evaluation.folds: from 2 to 3",
        "- suppress: added {file: d.csv}",
        "- Breakeven: from 1.0 to 1.1",
        "- cart, with other fitted values",
    }
