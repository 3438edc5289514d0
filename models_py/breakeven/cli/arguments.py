"""The argument parser of the `breakeven` command."""

import argparse
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

DEFAULT_CAMPAIGN_FILE = Path("campaign.yml")

# The `add_argument` method of a command's parser.
AddArgument = Callable[..., argparse.Action]


class _KeyValueAction(argparse.Action):
    """Collects repeated NAME=VALUE options into a dict."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        name, equals_sign, value = values.partition("=")
        if not equals_sign:
            parser.error(f"{option_string} takes {self.metavar}")
        # A repeated name moves to the end, so that the options apply in the order given.
        others = {key: text for key, text in getattr(namespace, self.dest).items() if key != name}
        setattr(namespace, self.dest, others | {name: value})


class _OptionalKeyValueAction(argparse.Action):
    """Collects repeated [NAME=]VALUE options into a dict, with the key None for a bare VALUE."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        name, equals_sign, value = values.partition("=")
        # A lone "=" is a value, since it can be a separator.
        entry = {name: value} if name and equals_sign else {None: values}
        setattr(namespace, self.dest, getattr(namespace, self.dest) | entry)


class _VersionAction(argparse.Action):
    """Prints the version and exits. It is looked up only then, which keeps other commands quick."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        from importlib.metadata import version

        print(f"{parser.prog} {version('breakeven')}")
        parser.exit()


def _add_campaign_option(add_argument: AddArgument) -> None:
    add_argument(
        "--campaign", dest="campaign_file", type=Path, default=DEFAULT_CAMPAIGN_FILE, metavar="PATH"
    )


def _add_date_option(add_argument: AddArgument, option: str, dest: str, help_text: str) -> None:
    add_argument(option, dest=dest, type=date.fromisoformat, metavar="YYYY-MM-DD", help=help_text)


def _add_model_options(add_argument: AddArgument, table_metavar: str) -> None:
    add_argument("--id", dest="id_column", metavar="COLUMN", help="if it is not the campaign's")
    add_argument(
        "--no-suppression",
        dest="skips_suppression",
        action="store_true",
        help="score everybody, without the run's suppression rules and merges",
    )
    add_argument(
        "--with",
        dest="extra_tables",
        action=_KeyValueAction,
        default={},
        metavar=f"NAME={table_metavar}",
        help="a joined table, transactions, or ids to suppress, that the model needs",
    )


def _add_layout_options(add_argument: AddArgument) -> None:
    add_argument(
        "--header-row",
        dest="header_rows",
        action=_OptionalKeyValueAction,
        default={},
        metavar="[NAME=]N",
        help="the header's row, or 0 for none, in FILE or in the --with table NAME",
    )
    add_argument(
        "--separator",
        dest="separators",
        action=_OptionalKeyValueAction,
        default={},
        metavar="[NAME=]CHARACTER",
        help="likewise the separator: one character, or tab, or space",
    )


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of all commands.

    A parsed namespace has `handler`, the "module:function" in `breakeven.cli.commands` to call.
    Its other attributes are that function's keyword arguments.
    """
    parser = argparse.ArgumentParser(
        prog="breakeven",
        description="Whom to contact in the next campaign, what it will earn, and why.",
    )
    parser.add_argument(
        "--version",
        action=_VersionAction,
        nargs=0,
        default=argparse.SUPPRESS,
        help="print the version and exit",
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, handler: str, description: str) -> AddArgument:
        subparser = subparsers.add_parser(name, help=description, description=description)
        subparser.set_defaults(handler=handler)
        return subparser.add_argument

    add_argument = add_command("demo", "run:run_demo", "write a simulated campaign and run it")
    add_argument("directory", nargs="?", type=Path, default=Path("demo"), metavar="DIR")

    add_argument = add_command(
        "init", "init:initialize_campaign", "look at your files and write a campaign.yml"
    )
    add_argument("file_names", nargs="+", metavar="FILE")
    add_argument("--cost", help="of one contact, such as 0.85, 1,50 or 85p")
    _add_date_option(add_argument, "--on", "send_date", "the coming campaign's day")
    _add_campaign_option(add_argument)

    add_argument = add_command(
        "run", "run:run_campaign", "build the list, the forecast and the report"
    )
    add_argument(
        "campaign_file", nargs="?", type=Path, default=DEFAULT_CAMPAIGN_FILE, metavar="campaign.yml"
    )
    add_argument(
        "--set",
        dest="override_texts",
        action=_KeyValueAction,
        default={},
        metavar="KEY=VALUE",
        help="replace a key, such as as_of.audience, for this run; an empty VALUE removes it",
    )
    add_argument("--json", dest="as_json", action="store_true", help="print one JSON object")

    add_argument = add_command("score", "score:score_file", "score a file with a saved model")
    add_argument("model_file", type=Path, metavar="MODEL.json")
    add_argument("file_name", metavar="FILE")
    add_argument(
        "--out",
        dest="output_path",
        type=Path,
        required=True,
        metavar="F",
        help="a .csv or .parquet file",
    )
    add_argument("--type", dest="types", action=_KeyValueAction, default={}, metavar="COLUMN=TYPE")
    _add_date_option(add_argument, "--as-of", "as_of", "the campaign's date")
    _add_model_options(add_argument, "FILE")
    _add_layout_options(add_argument)

    add_argument = add_command(
        "sql", "sql:run_query", "print a table of the warehouse, a named query, or your own"
    )
    add_argument("query", metavar="NAME_OR_QUERY")
    add_argument(
        "--set", dest="variables", action=_KeyValueAction, default={}, metavar="NAME=VALUE"
    )
    add_argument("--csv", dest="as_csv", action="store_true", help="print CSV, not a table")
    _add_campaign_option(add_argument)

    add_argument = add_command(
        "export", "export:export_model", "print one select that scores a table with no Python"
    )
    add_argument("model_file", type=Path, metavar="MODEL.json")
    add_argument(
        "--table", required=True, metavar="T", help="a name, or with --dbt a ref() or a source()"
    )
    add_argument(
        "--dialect", default="duckdb", help="duckdb, postgres, spark, snowflake or bigquery"
    )
    add_argument(
        "--dbt", dest="as_dbt", action="store_true", help="as a dbt model that refs its tables"
    )
    add_argument(
        "--out",
        dest="output_path",
        type=Path,
        metavar="FILE",
        help="write it to this file, in UTF-8",
    )
    add_argument(
        "--as-of", metavar="DATE", help="YYYY-MM-DD, current_date, or with --dbt var('NAME')"
    )
    _add_model_options(add_argument, "TABLE")

    add_argument = add_command(
        "reconcile", "reconcile:reconcile_run", "hold what came in against the forecast"
    )
    add_argument("file_name", metavar="FILE")
    add_argument(
        "--run", dest="run_name", metavar="NAME", help="a folder of out/runs; the latest by default"
    )
    add_argument(
        "--id", dest="id_column", metavar="COLUMN", help="if FILE has its own name for the id"
    )
    add_argument("--amount", dest="amount_column", metavar="COLUMN", help="likewise for the amount")
    add_argument("--code", help="the campaign's appeal code, where the dates do not tell it")
    _add_campaign_option(add_argument)

    add_argument = add_command(
        "explain", "explain:explain_person", "say why somebody is on or off the list"
    )
    add_argument("person_id", metavar="ID")
    add_argument(
        "--run", dest="run_name", metavar="NAME", help="a run in out/runs; the latest by default"
    )
    _add_campaign_option(add_argument)

    add_argument = add_command(
        "diff", "diff:compare_runs", "say who joined and left the list, and what changed"
    )
    add_argument("old_name", nargs="?", metavar="RUN", help="by default the last but one")
    add_argument("new_name", nargs="?", metavar="RUN", help="by default the latest")
    add_argument(
        "--csv", dest="as_csv", action="store_true", help="print who joined and left, as CSV"
    )
    _add_campaign_option(add_argument)

    add_argument = add_command(
        "forget", "forget:forget_people", "erase people from every output and record"
    )
    add_argument("ids", nargs="+", metavar="ID")
    add_argument(
        "--dry-run", dest="is_dry_run", action="store_true", help="list the files, and change none"
    )
    _add_campaign_option(add_argument)

    add_argument = add_command(
        "fetch", "fetch:download_dataset", "download a KDD Cup's data and write its campaign.yml"
    )
    add_argument("cup", choices=["kdd98", "kdd09"])
    add_argument("directory", nargs="?", type=Path, metavar="DIR")
    add_argument("--mirror", metavar="URL", help="another address that holds the same files")
    return parser
