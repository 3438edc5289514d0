"""Parsing a report's HTML, and rendering one from a modified copy of a run's warehouse."""

import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import duckdb

from breakeven.report.page import write_report
from breakeven.report.summary import summarise

SHARED_RUNS = ("money_run", "ranking_run", "treatment_run", "log_run", "study_run", "hostile_run")
REMOVE_AUDIENCE_SQL = "delete from forecast; delete from forecast_curve; delete from ml_allocations"


class ParsedPage(HTMLParser):
    """A report's visible text, by section, with its tags and its charts' specifications."""

    def __init__(self, path):
        super().__init__()
        self.path, self.html = Path(path), Path(path).read_text(encoding="utf-8")
        self.sections, self.tags, self.specs = {"": ""}, [], []
        self._section, self._open_tag = "", (None, {})
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        self._open_tag = (tag, dict(attrs))
        self.tags.append(self._open_tag)

    def handle_endtag(self, tag):
        self._open_tag = (None, {})

    def handle_data(self, data):
        tag, attrs = self._open_tag
        if attrs.get("class") == "spec":
            self.specs.append(json.loads(data))
        elif tag == "h2":
            self._section = data
            self.sections[data] = ""
        elif tag not in ("script", "style") and data.strip():
            self.sections[self._section] += data.strip().replace("\u2060", "") + "\n"

    @property
    def first_screen(self):
        return self.sections[""]

    @property
    def text(self):
        return "\n".join(title + "\n" + text for title, text in self.sections.items())

    def find_section(self, title_part):
        [text] = [text for title, text in self.sections.items() if title_part in title]
        return text


def parse_report(run):
    return ParsedPage(run.output_directory / "report.html")


def render_modified_report(run, directory, sql="select 1"):
    """Return the page and the summary of `run`, after `sql` on a copy of its warehouse."""
    shutil.copy(run.output_directory / "warehouse.duckdb", directory)
    with duckdb.connect(directory / "warehouse.duckdb") as warehouse:
        warehouse.execute(sql)
        write_report(warehouse, directory / "report.html")
        return ParsedPage(directory / "report.html"), summarise(warehouse)


def format_dollars(value):
    sign = "-" if round(value) < 0 else ""
    return f"{sign}${abs(value):,.0f}"
