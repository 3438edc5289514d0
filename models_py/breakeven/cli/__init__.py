"""The `breakeven` command. Heavy libraries are imported only after the arguments are parsed."""

import faulthandler
import gc
import io
import logging
import os
import sys
from contextlib import redirect_stderr
from importlib import import_module
from typing import Any

from breakeven.cli.arguments import build_parser
from breakeven.cli.failures import INPUT_ERROR_STATUS, report_error, report_failure


def _parse_options(arguments: list[str] | None = None) -> dict[str, Any]:
    """Return the options in `arguments`, by default `sys.argv`, or exit after a usage error."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with redirect_stderr(io.StringIO()) as usage_error:
            return vars(build_parser().parse_args(arguments))
    except SystemExit as exit_request:
        if exit_request.code:
            message = usage_error.getvalue().rstrip()
            report_failure(message, INPUT_ERROR_STATUS, as_json="--json" in arguments)
        raise


def dispatch_command(arguments: list[str] | None = None) -> int:
    """Run the command in `arguments`, by default `sys.argv`, in this process.

    Return the exit status: 0 for success, 2 for invalid input, 75 for a lock, or else 1.
    """
    options = _parse_options(arguments)
    module_name, function_name = options.pop("handler").split(":")
    logger, log_handler = logging.getLogger("breakeven"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.propagate = False  # dbt adds its own handler to the root logger.
    logger.addHandler(log_handler)
    try:
        import_module("breakeven.common.threads")  # This sets Polars' thread count, so it is first.
        getattr(import_module(f"breakeven.cli.commands.{module_name}"), function_name)(**options)
        sys.stdout.flush()
    except BaseException as error:  # Polars' panics do not derive from Exception.
        return report_error(error, options.get("as_json", False))
    finally:
        logger.removeHandler(log_handler)
    return 0


def _configure_streams() -> None:
    """Write UTF-8 under any code page, and translate no newline, since a value may contain one."""
    streams: list[Any] = [sys.stdout, sys.stderr]
    for stream in filter(None, streams):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def _run_in_worker() -> int:
    """Configure the worker, which inherits nothing on Windows and macOS, and run the command."""
    _configure_streams()
    # Libraries' warnings and logs go to the root logger, which prints only when debugging.
    logging.captureWarnings(True)
    is_debugging = os.environ.get("BREAKEVEN_DEBUG")
    logging.basicConfig(handlers=None if is_debugging else [logging.NullHandler()])
    if is_debugging and sys.stderr:
        faulthandler.enable()  # Print the Python traceback if a native library crashes.
    # The garbage collector would otherwise scan the libraries' millions of objects repeatedly.
    gc.set_threshold(100_000, 50)
    return dispatch_command()


def run_program() -> None:
    """Run the command in `sys.argv` in a supervised worker process, and exit with its status."""
    from breakeven.cli.supervisor import supervise_command

    _configure_streams()
    options = _parse_options()  # Usage errors and --help exit here, before a worker starts.
    sys.exit(supervise_command(_run_in_worker, options.get("as_json", False)))
