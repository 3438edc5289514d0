"""Inputs that are tables of a real PostgreSQL server."""

import sqlite3
from contextlib import closing

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from breakeven.errors import InputError
from breakeven.files import Address, read_batches
from breakeven.files.digests import compute_input_digests
from tests.campaigns import LOG_KEYS, build_log_tables, run_campaign, run_command, write_campaign

pytestmark = [pytest.mark.engines, pytest.mark.xdist_group("postgres")]


@pytest.fixture
def url(postgres, monkeypatch, tmp_path):
    info = postgres.connection.info
    monkeypatch.setenv("PGPASSWORD", info.password)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "pgpass"))
    return f"postgresql://{info.user}@{info.host}:{info.port}/{info.dbname}"


def read_rows(url, table):
    return pl.concat(read_batches(Address(url), table)).drop("__row").rows()


def test_read_batches_formats_typed_values_regardless_of_server_settings(
    postgres, url, monkeypatch
):
    expected_by_sql = {
        "9007199254740993::int8": "9007199254740993",
        "12.50::numeric(8, 2)": "12.50",
        "1234.5::money": "1234.50",
        "1.1::float4": "1.1",
        "0.1::float8 + 0.2": "0.30000000000000004",
        "1e15::float8": "1000000000000000",
        "'NaN'::float8": None,
        "true": "true",
        "null::int": None,
        "date '2024-02-01'": "2024-02-01",
        "date 'infinity'": "infinity",
        "'2024-02-01'::timestamp(0)": "2024-02-01",
        "timestamp '2024-02-01 00:00:00.5'": "2024-02-01 00:00:00.5",
        "timestamptz '2024-02-01 01:00+00'": "2024-01-31 20:00:00-05",
        "'007'::char(5)": "007",
        "E'Zo\u00eb,\"\\n\u0141'": 'Zo\u00eb,"\n\u0141',
        "''": None,
        "'{\"a\": 1}'::json": '{"a": 1}',
        "array[1, 2]": "{1,2}",
        "array['2024-02-01']::timestamp(0)[]": '{"2024-02-01 00:00:00"}',
    }
    select_list = ", ".join(
        f'{sql} as "{index}%s ""{{0}}"' for index, sql in enumerate(expected_by_sql)
    )
    postgres.connection.execute(
        f'create schema "Sales"; create table "Sales"."it\'s ""x%" as select {select_list}'
    )
    monkeypatch.setenv("PGOPTIONS", "-c DateStyle=German -c extra_float_digits=0")
    monkeypatch.setenv("PGCLIENTENCODING", "latin1")
    monkeypatch.setenv("PGTZ", "America/New_York")
    assert read_rows(url, "sales.it's \"x%") == [tuple(expected_by_sql.values())]
    assert compute_input_digests(Address(url), "sales.it's \"x%")


def test_digest_ignores_row_order_and_detects_changed_values_and_names(postgres, url):
    execute, address = postgres.connection.execute, Address(url)
    execute("create table many as select n / 2 as t, md5(n::text) from generate_series(1, 30000) n")
    original = read_rows(url, "many"), compute_input_digests(address, "many")
    assert len(list(read_batches(address, "public.many"))) > 1
    execute("update many set t = t where t % 3 = 0")
    assert (read_rows(url, "many"), compute_input_digests(address, "many")) == original
    digests = [original[1]]
    for statement in (
        "update many set md5 = '' where t = 7",
        "insert into many select * from many where t = 7",
        "alter table many rename t to id",
        "truncate many",
    ):
        execute(statement)
        assert compute_input_digests(address, "many") not in digests
        digests.append(compute_input_digests(address, "many"))
    assert read_rows(url, "many") == []


def test_read_batches_rejects_view_that_writes(postgres, url):
    postgres.connection.execute("create sequence s; create view counting as select nextval('s')")
    with pytest.raises(InputError, match="read-only transaction"):
        read_rows(url, "counting")


def test_run_reports_each_database_error_in_one_line(postgres, url, monkeypatch, tmp_path):
    def get_error_message(history):
        write_campaign(tmp_path, history=history, response="gave")
        result = run_command(tmp_path, "run")
        assert (result.status, result.stderr.count("\n")) == (2, 1), result.stderr
        return result.stderr

    info = postgres.connection.info
    postgres.connection.execute(
        f"create table closed as select 1 as id; create user guest password '{info.password}'"
    )
    assert "no table called 'close'" in get_error_message(f"{url}#close")
    assert 'database "postgresx" does not exist' in get_error_message(f"{url}x#closed")
    assert 'parameter: "ssl"' in get_error_message(f"{url}?ssl=1#closed")
    assert "permission denied" in get_error_message(f"{url.replace('tester', 'guest')}#closed")
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    message = get_error_message(f"{url}#closed")
    assert "PGPASSWORD" in message
    assert "hunter2" not in message
    monkeypatch.delenv("PGPASSWORD")
    assert "(no password supplied)" in get_error_message(f"{url}#closed")
    (tmp_path / "pgpass").touch(0o600)
    (tmp_path / "pgpass").write_text(f"*:*:*:*:{info.password}")
    assert read_rows(url, "closed") == [("1",)]


def test_commands_give_same_results_from_databases_and_files(postgres, url, tmp_path):
    tables = build_log_tables()
    tables["stop"] = tables["contacts"].select("customer")[::9]
    tables["came_in"] = tables["log"].filter(pl.col("day") >= pl.date(2024, 6, 1))
    tables = {name: table.sort(pl.all(), nulls_last=True) for name, table in tables.items()}
    with closing(sqlite3.connect(tmp_path / "crm.sqlite")) as crm, crm:
        for name, table in tables.items():
            table.write_csv(tmp_path / f"{name}.csv")
            postgres.load_table(name, table.sample(fraction=1, shuffle=True, seed=0))
            crm.execute(f"create table {name} ({', '.join(table.columns)})")
            rows = table.cast({pl.Date: pl.String}).rows()
            crm.executemany(f"insert into {name} values ({', '.join('?' * table.width)})", rows)

    results = []
    for index, template in enumerate(["../{}.csv", "../crm.sqlite#{}", url + "#public.{}"]):
        format_address, directory = template.format, tmp_path / str(index)
        directory.mkdir()
        init_result = run_command(
            directory,
            "init",
            format_address("log"),
            format_address("contacts"),
            "--campaign",
            "draft.yml",
        )
        assert format_address("log") in init_result.stdout, init_result.stderr
        joins = [
            join | {"file": format_address(join["file"].removesuffix(".csv"))}
            for join in LOG_KEYS["joins"]
        ]
        log = LOG_KEYS["transactions"] | {"file": format_address("log")}
        result = run_campaign(
            directory,
            **LOG_KEYS | {"transactions": log, "joins": joins, "suppress": format_address("stop")},
            models=["ctree"],
        )
        contact_list = result.query_table("from contact_list")
        join_options = [f"--with={join['name']}={join['file']}" for join in joins]
        arguments = (
            "out/model.json",
            format_address("log"),
            "--as-of=2024-06-01",
            "--out=s.csv",
            *join_options,
        )
        for command_line in (("score", *arguments), ("reconcile", format_address("came_in"))):
            completed = run_command(directory, *command_line)
            assert completed.status == 0, completed.stderr
        results.append(
            (
                contact_list,
                result.query_table("from features order by id, as_of_date"),
                pl.read_csv(directory / "s.csv"),
                completed.stdout.replace(format_address("came_in"), ""),
            )
        )
    for contact_list, features, scores, reconcile_output in results[1:]:
        assert_frame_equal(contact_list, results[0][0])
        assert_frame_equal(features, results[0][1])
        assert_frame_equal(scores, results[0][2])
        assert reconcile_output == results[0][3]

    assert "Reading the files" not in run_command(directory, "run").stderr
    postgres.connection.execute("insert into stop values (%s)", [contact_list["id"][0]])
    assert (
        contact_list["id"][0]
        not in run_command(directory, "run").query_table("from contact_list")["id"]
    )
    password = postgres.connection.info.password.encode()
    assert not [
        path for path in directory.rglob("*") if path.is_file() and password in path.read_bytes()
    ]


def test_row_security_policy_raises_instead_of_hiding_rows(postgres, url):
    postgres.connection.execute(f"""
        create table opted_out as select generate_series(1, 3) as id;
        alter table opted_out enable row level security;
        create policy first_only on opted_out using (id = 1);
        create view all_opted_out as select * from opted_out;
        create user analyst password '{postgres.connection.info.password}';
        grant select on opted_out, all_opted_out to analyst
    """)
    analyst_url = url.replace("tester", "analyst")
    with pytest.raises(InputError, match=r"opted_out.*BYPASSRLS"):
        read_rows(analyst_url, "opted_out")
    with pytest.raises(InputError, match="BYPASSRLS"):
        compute_input_digests(Address(analyst_url), "opted_out")
    assert len(read_rows(analyst_url, "all_opted_out")) == 3
    postgres.connection.execute("alter user analyst bypassrls")
    assert len(read_rows(analyst_url, "opted_out")) == 3
