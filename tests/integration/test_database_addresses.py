"""Commands whose inputs are tables in a database."""

import pytest

from tests.campaigns import MONEY_KEYS, run_command, write_campaign


def test_init_names_join_after_sqlite_table(sqlite_database):
    path, connection = sqlite_database
    connection.executescript(
        "create table past (donor_id, gift); create table homes (donor_id, age)"
    )
    donor_ids = range(1000, 1100)
    connection.executemany(
        "insert into past values (?, ?)",
        [(donor_id, donor_id * (donor_id % 5 == 0)) for donor_id in donor_ids],
    )
    connection.executemany(
        "insert into homes values (?, ?)",
        [(donor_id, 20 + donor_id % 50) for donor_id in donor_ids],
    )
    result = run_command(
        path.parent, "init", f"{path.name}#past", f"{path.name}#homes", "--cost", 1
    )
    assert f'name: homes, file: "{path.name}#homes"' in result.stdout


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ann:hunter2@{}/crm#gifts",
        "postgres://ann:a#b/c@hunter2@{}/crm",
        "postgresql://ann:12/hunter2@{}/crm#gifts",
        "postgresql://{}/crm?sslmode=require&pass%77ord=hunter2#gifts",
        "postgresql+psycopg://ann:hunter2@{}/crm#gifts",
    ],
)
def test_commands_reject_password_without_echoing_it_or_writing_files(
    tmp_path, closed_endpoint, address
):
    address = address.format(closed_endpoint)
    results = [run_command(tmp_path, "init", address)]
    write_campaign(tmp_path, **MONEY_KEYS)
    results.append(run_command(tmp_path, "reconcile", address))
    with (tmp_path / "campaign.yml").open("a") as file:
        file.write(f"# was {address}\n")
    results.append(run_command(tmp_path, "run"))
    write_campaign(tmp_path, **MONEY_KEYS | {"history": [address]})
    results.append(run_command(tmp_path, "run"))
    for result in results:
        assert (result.status, result.stdout) == (2, "")
        assert "holds a password" in result.stderr
        assert "hunter2" not in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["campaign.yml"]
