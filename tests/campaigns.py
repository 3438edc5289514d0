"""Helpers that run the command in this process, and the simulated campaigns that tests share."""

import io
import logging
import shutil
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import yaml

from breakeven.cli import dispatch_command
from breakeven.datasets import simulate, simulate_programme

OUTPUT_NAMES = ("contact_list.csv", "model.json", "report.html", "warehouse.duckdb")
# Replacements that contain SQL, Jinja, HTML, regular expression or spreadsheet formula syntax.
SPECIAL_COLUMN_NAMES = {
    "last_gift": 'last "gift" {{ 7 * 7 }}',
    "gift_count": "select",
    "months_since_last_gift": "</script><script>alert(1)</script>",
    "mean_gift": "=1+1",
    "age": "it's; drop table scores; --",
    "channel": "role",
    "source_code": "a.b[0] \\ {% raw %} ^.*$",
}
SPECIAL_CATEGORIES = {
    "Mail": "<script>alert(2)</script>",
    "Web": "=2+2",
    "Phone": "O'Neil {{ 6 * 7 }}",
}


@dataclass(frozen=True)
class CommandResult:
    """A finished command's working directory, exit status and captured output."""

    directory: Path
    status: int
    stdout: str
    stderr: str

    @property
    def output_directory(self):
        return self.directory / "out"

    def query_table(self, query):
        """Return the result of `query` on the published warehouse, as a Polars frame."""
        with duckdb.connect(
            self.output_directory / "warehouse.duckdb", read_only=True
        ) as warehouse:
            return warehouse.sql(query).pl()

    def query_rescored(self):
        """Return the run's `scores` by id, as `score` and `export` must give them."""
        return self.query_table("""
            select
                scores.* replace (
                    if(scores.is_suppressed, 0, p_response) as p_response,
                    if(scores.is_suppressed, 0, expected_amount) as expected_amount,
                    if(scores.is_suppressed, -cost, expected_profit) as expected_profit
                ),
                if(scores.is_suppressed, 'suppressed', 'contactable') as suppression_status,
                suppression_reason
            from scores join int_audience_details using (contact_key)
            order by id
        """)

    def query_row(self, query):
        """Return the first row of `query` as a dict."""
        return self.query_table(query).row(0, named=True)


@contextmanager
def _restore_logger():
    """Undo the changes that `main` makes to the package's logger, which later tests would see."""
    logger = logging.getLogger("breakeven")
    level, propagate = logger.level, logger.propagate
    try:
        yield
    finally:
        logger.setLevel(level)
        logger.propagate = propagate


def run_command(directory, *arguments):
    """Run `breakeven` with `arguments` in `directory`, and return its result."""
    stdout, stderr = io.StringIO(), io.StringIO()
    with chdir(directory), redirect_stdout(stdout), redirect_stderr(stderr), _restore_logger():
        status = dispatch_command([str(argument) for argument in arguments])
    return CommandResult(directory, status, stdout.getvalue(), stderr.getvalue())


def write_campaign(directory, tables=None, **keys):
    """Write each of `tables` as `<name>.csv` and `keys` as `campaign.yml`, in `directory`."""
    for name, table in (tables or {}).items():
        table.write_csv(directory / f"{name}.csv")
    (directory / "campaign.yml").write_text(yaml.safe_dump(keys, sort_keys=False))


def run_campaign(directory, tables=None, **keys):
    """Write a campaign in `directory`, run it, assert that it succeeds and return the result."""
    write_campaign(directory, tables, **keys)
    result = run_command(directory, "run")
    assert result.status == 0, result.stderr
    return result


def copy_run(result, parent_directory):
    """Return `result` with its directory copied into `parent_directory`, for a test to modify."""
    directory = shutil.copytree(result.directory, parent_directory / "copy")
    return CommandResult(directory, result.status, result.stdout, result.stderr)


def read_outputs(directory, names=OUTPUT_NAMES):
    return [(directory / "out" / name).read_bytes() for name in names]


def drop_unknown_status(scores):
    """Return `scores` without the two columns of suppression, which must say nothing."""
    names = ["suppression_status", "suppression_reason"]
    assert set(scores[names].rows()) == {("unknown", None)}
    return scores.drop(names)


def read_csv_as_text(path):
    return pl.read_csv(path, infer_schema=False)


def count_listed_contacts(directory):
    return pl.read_csv(directory / "out" / "contact_list.csv").height


def simulate_donors(row_count, seed, column_count=10, **options):
    """Return a table of donors with `donor_id` and `gift`, and the simulation that produced it."""
    options = {"signal": 2, "rate": 0.08} | options
    simulation = simulate(row_count, column_count, seed=seed, **options)
    ids = pl.Series("donor_id", [f"0{seed}{index:06}" for index in range(row_count)])
    return simulation.features.select(ids, pl.all(), gift=simulation.gift), simulation


MONEY_KEYS = {
    "history": "history.csv",
    "audience": "audience.csv",
    "id": "donor_id",
    "amount": "gift",
    "cost": 1.1,
}
SMALL_KEYS = MONEY_KEYS | {"models": ["ctree"], "evaluation": {"folds": 2}}


def build_small_tables():
    history = simulate_donors(500, 1, 4, rate=0.3)[0]
    responses = history["donor_id", "gift"]
    return {"history": history, "audience": history.drop("gift"), "responses": responses}


def run_small_campaign(parent_directory):
    """Run a minimal campaign in a directory whose name, read as a glob, matches its sibling."""
    sibling_cache = parent_directory / "a1/out/.build/warehouse_cache/landed"
    sibling_cache.mkdir(parents=True)
    pl.DataFrame({"__row": [1], "other": ["x"]}).write_parquet(sibling_cache / "history.parquet")
    directory = parent_directory / "a[1]"
    directory.mkdir()
    return run_campaign(directory, build_small_tables(), **SMALL_KEYS)


def build_money_tables():
    """Return tables with personal columns, and a history with three that leak the response."""

    def add_personal_columns(table):
        return table.with_columns(
            name="Donor " + pl.col("donor_id"),
            email=pl.col("donor_id") + "@example.org",
            phone="555-"
            + pl.col("donor_id").str.slice(1, 3)
            + "-"
            + pl.col("donor_id").str.slice(4),
            joined=pl.date(2001, 1, 1) + pl.duration(days=pl.int_range(pl.len())),
        )

    has_responded = pl.col("gift") > 0
    history = add_personal_columns(simulate_donors(4000, 1)[0]).with_columns(
        thanked=pl.when(has_responded).then(pl.lit("letter")),
        gift_again=pl.col("gift"),
        responded=pl.when(has_responded).then(pl.lit("Y")).otherwise(pl.lit("N")),
    )
    audience = add_personal_columns(simulate_donors(3000, 2)[0]).drop("gift")
    return {
        "history": history,
        "audience": audience.select(reversed(audience.columns)).rename({"age": "AGE"}),
        "suppress": audience.select("donor_id").gather_every(7),
    }


def run_money_campaign(directory):
    """Run a campaign with amounts, a suppression file and a control group."""
    keys = {"suppress": "suppress.csv", "control_share": 0.1, "carry": ["name"]}
    return run_campaign(directory, build_money_tables(), **MONEY_KEYS, **keys, exclude=["joined"])


def run_ranking_campaign(directory):
    """Run a campaign with two binary responses and no amounts."""
    history, _ = simulate_donors(2500, 3, 8, rate=0.2)
    uniforms = np.random.default_rng(0).random(history.height)
    tables = {
        "history": history.with_columns(
            churn=pl.when(pl.col("gift") > 0).then(1).otherwise(-1),
            upgrade=(pl.col("gift") == 0) & (pl.col("mean_gift") / 80 > pl.Series(uniforms)),
        ).drop("gift"),
        "audience": simulate_donors(600, 4, 8)[0].drop("gift"),
    }
    keys = {key: MONEY_KEYS[key] for key in ("history", "audience", "id")}
    return run_campaign(
        directory,
        tables,
        **keys,
        response=["churn", "upgrade"],
        models=["stumps", "cart"],
        impute="tiers",
        select="information_gain",
        evaluation={"folds": 3},
        max_contacts=250,
    )


def simulate_experiment(row_count, seed):
    """Return a randomized experiment's table, and each row's expected revenue by arm.

    The segment `loyal` has a high response rate in every arm. Only e-mail raises the rate of
    `young`, only a letter raises that of `old`, and nothing raises that of `lapsed`.
    """
    rng = np.random.default_rng(seed)
    segments = rng.choice(["loyal", "young", "old", "lapsed"], row_count)
    assigned_arms = rng.choice(["nothing", "email", "letter"], row_count)
    probabilities = {
        arm: 0.02
        + 0.4 * (segments == "loyal")
        + 0.2 * (segments == {"email": "young", "letter": "old"}.get(arm))
        for arm in ("nothing", "email", "letter")
    }
    assigned_probabilities = np.select(
        [assigned_arms == arm for arm in probabilities], list(probabilities.values())
    )
    columns = {
        "donor_id": np.arange(row_count) + seed * row_count,
        "segment": segments,
        "noise": rng.normal(size=row_count).round(2),
        "arm": assigned_arms,
        "gift": (rng.random(row_count) < assigned_probabilities)
        * rng.choice([10, 20, 30], row_count),
    }
    revenues = {arm: 20 * probability for arm, probability in probabilities.items()}
    return pl.DataFrame(columns), revenues


def run_treatment_campaign(directory):
    """Run a campaign whose history is a randomized experiment with a control arm."""
    tables = {
        "history": simulate_experiment(6000, 1)[0],
        "audience": simulate_experiment(1500, 2)[0].drop("arm", "gift"),
    }
    treatment = {"column": "arm", "control": "Nothing"}
    return run_campaign(
        directory, tables, **MONEY_KEYS, treatment=treatment, evaluation={"folds": 2}
    )


LOG_START = date(2023, 1, 1)
LOG_KEYS = {
    "transactions": {
        "file": "log.csv",
        "id": "customer",
        "date": "day",
        "order": "invoice",
        "amount": "quantity * price",
        "where": "status <> 'failed'",
    },
    "as_of": {"history": "2024-03-01", "audience": "2024-06-01", "window": "90 days"},
    "cost": 12,
    "joins": [
        {"name": "contact", "file": "contacts.csv", "key": "customer"},
        {"name": "region", "file": "regions.csv", "key": "code", "to": "contact.region"},
        {"name": "call", "file": "calls.csv", "key": "customer", "date": "day"},
    ],
    "evaluation": {"folds": 2},
}


def build_log_tables(seed=0, customer_count=700):
    """Return invoice lines with refunds, failed payments and null ids, and three tables to join."""
    rng = np.random.default_rng(seed)
    rates = rng.gamma(0.8, 9, customer_count)
    ids = np.array([f"{index:05}" for index in range(customer_count)])

    def sample_dates(count):
        return [LOG_START + timedelta(int(offset)) for offset in rng.integers(0, 620, count)]

    buyer_ids = np.repeat(ids, rng.poisson(rates))
    order_count = len(buyer_ids)
    orders = pl.DataFrame({"customer": buyer_ids, "day": sample_dates(order_count)})
    orders = orders.with_row_index("invoice")
    lines = orders[np.repeat(np.arange(order_count), rng.integers(1, 4, order_count))]
    log = lines.with_columns(
        customer=pl.when(pl.Series(rng.random(lines.height) > 0.03)).then("customer"),
        quantity=rng.choice([-1, 1, 2], lines.height, p=[0.1, 0.6, 0.3]),
        price=rng.uniform(4, 20, lines.height).round(2),
        status=rng.choice(["paid", "Failed"], lines.height, p=[0.95, 0.05]),
    )
    caller_ids = np.repeat(ids, rng.poisson(rates / 3))
    calls = {
        "customer": caller_ids,
        "day": sample_dates(len(caller_ids)),
        "minutes": rng.integers(1, 30, len(caller_ids)),
        "topic": rng.choice(["order", "complaint"], len(caller_ids)),
    }
    contacts = {
        "customer": ids,
        "region": rng.choice(["N", "S", "E"], customer_count),
        "visits": rng.poisson(rates),
    }
    return {
        "log": log,
        "contacts": pl.DataFrame(contacts)[50:],
        "regions": pl.DataFrame({"code": ["N", "S"], "income": [31, 27]}),
        "calls": pl.DataFrame(calls),
    }


def run_log_campaign(directory):
    """Run a campaign with a transaction log, three joins and no contact history."""
    return run_campaign(directory, build_log_tables(), **LOG_KEYS)


PROGRAMME_AUDIENCE_DATE = date(2026, 11, 10)
PROGRAMME_KEYS = {
    "name": "Autumn <b>appeal</b>",
    "transactions": {
        "file": "gifts.csv",
        "id": "Donor ID",
        "date": "Gift Date",
        "amount": "Amount",
        "campaign": "Appeal",
    },
    "contacts": {
        "file": "appeals.csv",
        "id": "Donor ID",
        "date": "Date Mailed",
        "campaign": "Appeal",
    },
    "joins": [{"name": "donor", "file": "donors.csv", "key": "Donor ID"}],
    "as_of": {"audience": str(PROGRAMME_AUDIENCE_DATE)},
    "cost": 0.85,
    "features": {
        "web_total": "sum(Amount) filter (where Appeal = 'WEB')",
        "is_old": "Age > 70",
    },
    "baseline": "log_recency_days <= 365",
    "explore": 40,
    "control_share": 0.1,
    "models": ["auto"],
    "evaluation": {"folds": 2},
}


@cache
def get_simulated_programme(seed=0):
    """Return a simulated appeal programme. It is cached, so callers must not modify it."""
    return simulate_programme(3000, 2, seed=seed)


def add_fund_column(gifts):
    is_odd_day = pl.col("Gift Date").dt.day() % 2 == 1
    fund = pl.when(is_odd_day).then(pl.lit("Dogs")).otherwise(pl.lit("Cats"))
    return gifts.with_columns(Fund=fund)


def build_programme_tables(seed=0):
    simulation = get_simulated_programme(seed)
    gifts = add_fund_column(simulation.gifts)
    return {"gifts": gifts, "appeals": simulation.appeals, "donors": simulation.donors}


def run_programme_campaign(directory):
    """Run a campaign with a transaction log, a contact history and a baseline rule."""
    return run_campaign(directory, build_programme_tables(), **PROGRAMME_KEYS)


def run_study_campaign(directory):
    """Run three candidates over repeated holdout splits of an oversampled history."""
    history = (
        simulate_donors(9000, 5, 7)[0]
        .with_row_index()
        .filter((pl.col("gift") > 0) | (pl.col("index") % 4 == 0))
    )
    return run_campaign(
        directory,
        {"history": history.drop("index"), "audience": simulate_donors(800, 6, 7)[0].drop("gift")},
        **MONEY_KEYS,
        population_rate=0.08,
        models=[{"ctree": {"max_depth": [1, 4]}}, {"two_stage": {"n_estimators": 8}}],
        select="tree_votes",
        evaluation={"repeats": 3, "test_share": 0.3},
    )


def run_special_character_campaign(directory):
    """Run a campaign with special characters in its column names, values, ids and currency."""

    def add_special_characters(table):
        return table.with_columns(
            pl.col("channel").replace(SPECIAL_CATEGORIES),
            donor_id="=" + pl.col("donor_id"),
            note=pl.lit('@SUM(A1), "x"'),
        ).rename(SPECIAL_COLUMN_NAMES)

    history = add_special_characters(simulate_donors(2500, 7, 7, signal=3, rate=0.2)[0])
    history = history.with_columns(pl.col("gift") * (1 + 3 * (pl.col("role") == "=2+2")))
    audience = add_special_characters(simulate_donors(500, 8, 7)[0]).drop("gift")
    keys = MONEY_KEYS | {"cost": 4, "currency": "<b>{{ 5 * 5 }}", "carry": ["note"]}
    tables = {"history": history, "audience": audience}
    return run_campaign(directory, tables, **keys, evaluation={"folds": 2})
