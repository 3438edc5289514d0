"""`breakeven init`."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from pydantic import ValidationError

from breakeven.common.formatting import format_noun_count, sanitize_text
from breakeven.common.paths import to_relative_path
from breakeven.config import Campaign
from breakeven.config.parsers import parse_number_or_column
from breakeven.errors import InputError
from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import Recipe
from breakeven.files.address import is_address
from breakeven.ingestion.campaign_inference import ProfiledTable, infer_campaign
from breakeven.ingestion.interpretation.campaign_text import MAX_COMMENT_LENGTH, format_findings
from breakeven.ingestion.interpretation.findings import Finding, Question, Remark, Rule, apply_rules
from breakeven.ingestion.landing import InputFile
from breakeven.ingestion.selectors import OTHER, is_selector
from breakeven.ingestion.sources import read_exports

STDIN_DESCRIPTOR = 0


def _parse_cost(text: str) -> float:
    try:
        cost = parse_number_or_column(text)
    except ValueError as error:
        raise InputError(f"--cost: {error}.") from None
    if isinstance(cost, str):
        raise InputError(f"--cost: {text!r} is not a price. Write one such as 0.85.")
    return float(cost)


def _interpret_draft(draft: list[Finding], path: Path) -> tuple[list[Finding], list[date] | None]:
    """Return what a run of the campaign `draft` at `path` would infer, and its log's span.

    An error that would stop the run becomes remarks.
    """
    keys = apply_rules({"path": path.absolute()}, draft)
    with open_sandbox_database(Recipe()) as (session, directory):
        try:
            _, interpreter = read_exports(
                Campaign.model_validate(keys), session, directory / "files"
            )
        except ValidationError:
            return [], None  # The draft's own remarks say which key it lacks.
        except InputError as error:
            return list(map(Remark, str(error).splitlines())), None
    remarks = [Remark(line) for text in interpreter.problems for line in text.splitlines()]
    profiler = interpreter.profiler
    span = list(filter(None, (profiler.start_date, profiler.end_date))) if profiler else None
    return [*interpreter.findings, *remarks], span


def _resolve_questions(findings: list[Finding]) -> Iterator[Finding]:
    """Yield `findings` with each question answered where it can be."""
    answered_paths = set()
    for finding in findings:
        if not isinstance(finding, Question):
            yield finding
        elif (*finding.answers[0].key_path[:-1], OTHER) not in answered_paths or any(
            is_selector(answer.key_path[-1]) for answer in finding.answers
        ):
            yield (answer := _resolve_question(finding))
            if isinstance(answer, Rule):
                answered_paths.add(answer.key_path)


def _resolve_question(question: Question) -> Finding:
    """Return the answer to `question` that the user gives on a terminal, or else its default."""
    if not _is_terminal():
        return question.default or question
    answers = {str(number): answer for number, answer in enumerate(question.answers, 1)}
    print(f"\n{sanitize_text(question.text, MAX_COMMENT_LENGTH)}")
    for number, answer in answers.items():
        print(f"  {number}. {sanitize_text(answer.evidence)}")
    while choice := _read_answer("Type a number"):
        if choice in answers:
            return answers[choice]
    return question


def _ask_for_share(question: str) -> float | None:
    """Return the share in (0, 1] with which the user answers `question` on a terminal, if any."""
    if not _is_terminal():
        return None
    print(f"\n{question}")
    while answer := _read_answer("Type a percentage such as 30%"):
        with suppress(ValueError):
            number = float(answer.removesuffix("%").replace(",", "."))
            share = number / 100 if answer.endswith("%") or number > 1 else number
            if 0 < share <= 1:
                return share
    return None


def _is_terminal() -> bool:
    return os.isatty(STDIN_DESCRIPTOR) and sys.stdout.isatty()


def _read_answer(instruction: str) -> str:
    """Print `instruction`, and return the line that the user types."""
    print(f"{instruction}, or nothing to decide later: ", end="", flush=True)
    # A command runs in a child process, whose `sys.stdin` is not the terminal. Without a buffer,
    # any later line stays for the next question.
    with open(STDIN_DESCRIPTOR, "rb", buffering=0, closefd=False) as terminal:
        return terminal.readline().decode(errors="replace").strip()


def initialize_campaign(
    file_names: list[str], cost: str | None, send_date: date | None, campaign_file: Path
) -> None:
    """Infer a campaign from `file_names`, and write it to `campaign_file` with each guess marked.

    `cost` is the cost of one contact as the user typed it, and `send_date` the campaign's date.
    """
    if campaign_file.exists():
        raise InputError(
            f"{campaign_file} exists already. Move it, or name another with --campaign."
        )
    parsed_cost = None if cost is None else _parse_cost(cost)
    with open_sandbox_database(Recipe()) as (session, directory):
        tables = []
        for index, name in enumerate(file_names):
            with InputFile(f"file_{index}", name) as file:
                file.land_rows(session, directory)
            is_absolute = is_address(name) or Path(name).is_absolute()
            path = name if is_absolute else to_relative_path(name, campaign_file.parent)
            tables.append(ProfiledTable.from_file(path, file, file.header, session))
        inferred = infer_campaign(tables, parsed_cost, cost or "", send_date)
        interpreted, log_span = _interpret_draft(inferred.list_findings(), campaign_file)
        keys, messages = inferred.list_findings(log_span), list(inferred.questions)
    resolved = list(_resolve_questions(interpreted))
    assumed = [item.to_finding(_ask_for_share(item.question)) for item in inferred.assumptions]
    findings = [*keys, *assumed, *resolved]
    if open_count := sum(isinstance(finding, Question) for finding in findings):
        count = format_noun_count(open_count, "question is", "questions are")
        messages.append(f"{count} open. Remove the # before one answer to each.")
    text = format_findings(findings)
    try:
        campaign_file.write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"{campaign_file} cannot be written: {error.strerror}.") from None
    next_step = f"Wrote {campaign_file}. Check each guess, then: breakeven run {campaign_file}"
    print(text, *messages, next_step, sep="\n")
