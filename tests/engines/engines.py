"""Real SQL engines behind one interface: `load_table` and `run_query`."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest
from sqlglot import exp

from breakeven.fitted.sql import select

LOOPBACK_ADDRESS = "127.0.0.1"
FAST_STARTUP_JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"


def quote_identifier(name, dialect):
    return exp.to_identifier(name, quoted=True).sql(dialect)


class SqlEngine:
    def assert_scores_match_python(self, model, frame):
        """Assert that the SQL of `model` scores each row of `frame` once, within 1e-9 of Python."""
        self.load_table("people", frame.with_row_index("row").cast({"row": pl.Int64}))
        actual = self.run_query(select(model, "people", self.dialect, carry=["row"])).sort("row")
        assert actual.columns == ["row", *model.outputs]
        assert actual["row"].to_list() == list(range(frame.height))
        with np.errstate(all="ignore"):
            scores = model.predict(frame)
        for name, expected in scores.items():
            assert actual[name].dtype == pl.Float64
            assert actual[name].is_null().to_list() == np.isnan(expected).tolist()
            np.testing.assert_allclose(actual[name], expected, rtol=0, atol=1e-9, err_msg=name)


class DuckDBEngine(SqlEngine):
    dialect = "duckdb"

    def __init__(self):
        self.connection = duckdb.connect(config={"threads": 1})

    def load_table(self, name, frame):
        self.connection.register("loaded", frame)
        self.connection.sql(
            f"create or replace table {quote_identifier(name, 'duckdb')} as from loaded"
        )

    def run_query(self, sql):
        return self.connection.sql(sql).pl()


class PostgresEngine(SqlEngine):
    dialect = "postgres"

    def __init__(self, connection):
        self.connection = connection

    def load_table(self, name, frame):
        def to_sql_type(dtype):
            sql_types = {pl.Float64: "float8", pl.Float32: "float4", pl.Boolean: "boolean"}
            sql_types[pl.Date] = "date"
            if dtype.is_decimal():
                return "numeric"
            return "bigint" if dtype.is_integer() else sql_types.get(dtype.base_type(), "text")

        table = quote_identifier(name, "postgres")
        columns = (
            f"{quote_identifier(column, 'postgres')} {to_sql_type(dtype)}"
            for column, dtype in frame.schema.items()
        )
        self.connection.execute(f"drop table if exists {table}")
        self.connection.execute(f"create table {table} ({', '.join(columns)})")
        with self.connection.cursor().copy(f"copy {table} from stdin") as copy:
            for row in frame.iter_rows():
                copy.write_row(row)

    def run_query(self, sql):
        cursor = self.connection.execute(sql)
        types = self.connection.adapters.types
        dtypes = {"float8": pl.Float64, "text": pl.String, "varchar": pl.String}
        dtypes_by_oid = {types[name].oid: dtype for name, dtype in dtypes.items()}
        schema = [
            (column.name, dtypes_by_oid.get(column.type_code)) for column in cursor.description
        ]
        return pl.DataFrame(cursor.fetchall(), schema, orient="row", infer_schema_length=None)


class SparkEngine(SqlEngine):
    dialect = "spark"

    def __init__(self, session, directory):
        self.session, self.directory = session, directory

    def load_table(self, name, frame):
        path = Path(tempfile.mkdtemp(dir=self.directory)) / "rows.parquet"
        frame.write_parquet(path, compression="uncompressed")
        self.session.read.parquet(str(path)).createOrReplaceTempView(
            quote_identifier(name, "spark")
        )

    def run_query(self, sql):
        return pl.from_arrow(self.session.sql(sql).toArrow())


@contextmanager
def start_duckdb(directory):
    engine = DuckDBEngine()
    with engine.connection:
        yield engine


@contextmanager
def start_postgres(directory):
    psycopg = pytest.importorskip("psycopg", reason="psycopg is not installed")
    debian_paths = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian_paths[-1] if debian_paths else None)
    if not initdb:
        pytest.skip("PostgreSQL's server is not installed")
    owner = "postgres" if os.geteuid() == 0 else None  # The server does not run as root.

    def run_program(program, *arguments):
        command = [Path(initdb).resolve().with_name(program), "-D", directory / "data", *arguments]
        subprocess.run(command, user=owner, cwd=directory, check=True, stdout=subprocess.DEVNULL)

    if owner:
        shutil.chown(directory, owner)
    with socket.socket() as probe:
        probe.bind((LOOPBACK_ADDRESS, 0))
        port = probe.getsockname()[1]
    password_file = directory / "password"
    password_file.write_text(os.urandom(16).hex())
    auth_options = "--username=tester", "--auth=scram-sha-256", f"--pwfile={password_file}"
    run_program("initdb", *auth_options, "--encoding=UTF8", "--no-locale", "--no-sync")
    options = f"-h {LOOPBACK_ADDRESS} -p {port} -k '' -c fsync=off -c jit=off"
    run_program("pg_ctl", "start", "--wait", "--log", directory / "log", "--options", options)
    try:
        credentials = {
            "user": "tester",
            "password": password_file.read_text(),
            "dbname": "postgres",
        }
        with psycopg.connect(
            host=LOOPBACK_ADDRESS, port=port, autocommit=True, **credentials
        ) as connection:
            yield PostgresEngine(connection)
    finally:
        run_program("pg_ctl", "stop", "--wait", "--mode=immediate")


@contextmanager
def start_spark(directory):
    spark_sql = pytest.importorskip("pyspark.sql", reason="pyspark is not installed")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java, which is not installed")
    settings = {
        "spark.driver.bindAddress": LOOPBACK_ADDRESS,
        "spark.driver.host": LOOPBACK_ADDRESS,
        "spark.driver.extraJavaOptions": FAST_STARTUP_JVM_OPTIONS,
        "spark.local.dir": str(directory),
        "spark.sql.warehouse.dir": str(directory / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # Spark may skip whole-stage code generation, but must not fall back to its interpreter.
        "spark.sql.codegen.factoryMode": "CODEGEN_ONLY",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", LOOPBACK_ADDRESS)
        session = (
            spark_sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        )
    try:
        yield SparkEngine(session, directory)
    finally:
        session.stop()
