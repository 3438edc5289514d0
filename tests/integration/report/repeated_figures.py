"""Every figure that a page shows more than once, read from each location that shows it."""

import re
from collections import defaultdict

from tests.integration.report.rendered_pages import NUMBER_PATTERN, get_line_points, parse_numbers

PROFIT_PATTERN = r"([pP]rofit|less cost)( from the contacts)?$"
RANGE_PATTERN = f"{NUMBER_PATTERN} to {NUMBER_PATTERN}"
# For each figure, the patterns that capture it on the first screen. N is a number and R a range.
SENTENCE_PATTERNS = {
    "contacts": [r"Contact(?:ing)? (N) of the", r"The list holds (N) of the"],
    "people": [r" of the (N) (?:people|contacts)"],
    "spend": [r"Spend (N) and", r"after spending (N)"],
    "profit": [r"and expect (N) in", r"would have brought (N)"],
    "range": [r"in the range (R)", r"the range is (R)"],
    "lead": [r"That is (N) more than contacting", r"saves at least (N)"],
    "everybody": [r"which would bring (N)"],
    "lead over the rule": [r"expected to bring (N) more"],
    "gross income": [r"ross income (N);"],
    "response rate": [r"response rate (N)"],
    "average gift": [r"average (?:gift|amount) (N)"],
    "return": [r"return on spend (N to 1)"],
    "tested profit": [r"choice brought (N)"],
    "tested everybody": [r"choice brought N against (N)", r"and contacting everybody (N)"],
    "tested lead": [r"choice brought .*: (N more|N less) \("],
    "tested lead's range": [r"choice brought .*\(likely (R)\)"],
    "tested rule": [r"that is against (N) for your rule"],
    "plan's contacts": [r"makes (N) contacts"],
    "plan's spend": [r"contacts, spends (N)"],
    "plan's profit": [r"should bring (N)"],
    "plan's range": [r"should bring .*\(likely (R)\)"],
    "share in the top tenth": [r"ranking holds (N)%"],
    "rate in the top tenth": [r"In the top tenth, (N)%"],
    "pairs in order": [r"first (N) times in 100"],
}
# A pattern for a tile's label, the figure that the tile shows, and the figures in its detail.
TILE_PATTERNS = [
    (r"Contact(ed)?$", "contacts", {"people": r"of (N)"}),
    (r"Spen[dt]$", "spend", {"cost": r"(N) a contact"}),
    (r"(Expect.*|.*[pP]rofit|.*less cost)$", "profit", {"range": r"likely (R)"}),
    (r"Against contacting all|Saved", "lead", {"everybody": r"(?:bring|brought) (N)"}),
    (r"Against your rule", "lead over the rule", {}),
    (r".*ross income", "gross income", {}),
    (r"Response rate", "response rate", {}),
    (r"Average", "average gift", {}),
    (r"Return", "return", {}),
    (r"The top tenth holds", "share in the top tenth", {}),
    (r"Cases in that tenth", "rate in the top tenth", {}),
]


def _find_cell(row, pattern):
    return next((cell for name, cell in row.items() if re.search(pattern, name)), None)


class RepeatedFigures:
    """`values_by_location[figure]` maps each location to its value, for the first response."""

    def __init__(self, page):
        self.values_by_location = defaultdict(dict)
        self.has_list = "there is no list" not in page.header.text
        for figure, patterns in SENTENCE_PATTERNS.items():
            for pattern in patterns:
                self._record_match(figure, f"a sentence: {pattern}", pattern, page.header.text)
        self._read_tiles(page.header, "the first screen")
        for title_part, read_section in {
            "another cost": self._read_calculator,
            "The plan": self._read_plan,
            "How far": self._read_profit_curve,
            "models compared": self._read_models,
            "best tenth": self._read_deciles,
            "simple rules": self._read_rules,
            "ROC": self._read_roc,
            "those contacted": self._read_contacted,
        }.items():
            if section := page[title_part]:
                read_section(section)

    def _record_value(self, figure, location, *values):
        if not self.has_list:  # The headline then gives the backtest's figures.
            figure = figure.removeprefix("tested ")
        if isinstance(values[0], str):
            sign = -1 if " less" in values[0] else 1
            values = [sign * number for number in parse_numbers(values[0])]
        if values and values[0] is not None:
            self.values_by_location[figure].setdefault(location, tuple(values))

    def _record_match(self, figure, location, pattern, text):
        pattern = re.sub(
            r"\b[NR]\b",
            lambda placeholder: NUMBER_PATTERN if placeholder[0] == "N" else RANGE_PATTERN,
            pattern,
        )
        if match := re.search(pattern, text):
            self._record_value(figure, location, match[1])

    def _read_tiles(self, section, location):
        for label, value, *detail in section.tiles:
            for pattern, figure, details in TILE_PATTERNS:
                if re.match(pattern, label):
                    self._record_value(figure, location, value)
                    for detail_figure, detail_pattern in details.items():
                        self._record_match(
                            detail_figure, location, detail_pattern, " ".join(detail)
                        )

    def _read_calculator(self, section):
        self._read_tiles(section, "the calculator")
        self._record_match("cost", "the calculator", r"At (N) a contact", section.text)

    def _read_plan(self, section):
        columns = {
            "contacts": "Contacts",
            "spend": "Spend",
            "profit": PROFIT_PATTERN,
            "range": "Range",
        }
        for figure, column in columns.items():
            self._record_value(figure, "the plan's table", _find_cell(section.rows[0], column))
            self._record_value(
                f"plan's {figure}", "the plan's table", _find_cell(section.rows[-1], column)
            )

    def _read_profit_curve(self, section):
        [chart] = section.charts
        is_saving = "Least saving" in chart["text"]
        value, range_name = ("lead", "lead's range") if is_saving else ("profit", "range")
        self._record_match(
            f"tested {value}", "the curve's label", r"(?:Chosen|test):.*, (N)", chart["text"]
        )
        [marker] = [row for row in chart["rows"] if "value" in row]
        self._record_value(f"tested {value}", "the curve's dot", round(marker["value"]))
        for row in chart["rows"]:
            if "high" in row and row["x"] == marker["x"]:
                location = "the curve's bar" if row is marker else "the curve's band"
                self._record_value(
                    f"tested {range_name}", location, round(row["y"]), round(row["high"])
                )
        ends = get_line_points(chart, "Picking at random")[1]
        self._record_value("tested everybody", "the straight line", round(ends[-1] - ends[0]))

    def _read_models(self, section):
        location, chosen = "the models' table", section.rows[0]
        model = next(row for row in section.rows if not re.match("Contact|As mailed", row["Model"]))
        self._record_match(
            "rules", location, r", (?!1 )(N) rules", " ".join(row["Model"] for row in section.rows)
        )
        self._record_value("AUC", location, model.get("AUC"))
        if "Contacts" not in chosen:
            self._record_value("pairs in order", location, round(100 * float(chosen["AUC"])))
            return
        self._record_value("tested contacts", location, chosen["Contacts"])
        self._record_value("tested profit", location, _find_cell(chosen, PROFIT_PATTERN))
        self._record_value("tested lead", location, _find_cell(chosen, "Lead over"))
        self._record_value("tested lead's range", location, chosen["Range of the lead"])
        for row in section.rows:
            if re.match("Contact everybody|As mailed", row["Model"]):
                self._record_value("tested everybody", location, _find_cell(row, PROFIT_PATTERN))
            elif row["Model"] == "Your rule":
                self._record_value("tested rule", location, _find_cell(row, PROFIT_PATTERN))
        first_interval = section.charts[0]["rows"][0]
        self._record_value("tested profit", "the models' chart", round(first_interval["x"]))
        self._record_value(
            "tested range",
            "the models' chart",
            round(first_interval["low"]),
            round(first_interval["high"]),
        )

    def _read_deciles(self, section):
        best, worst = section.rows[0], section.rows[-1]
        if "Cases" in best:
            self._record_value(
                "share in the top tenth", "the tenths", best["Share of cases so far"]
            )
            self._record_value("rate in the top tenth", "the tenths", best["Rate"])
        elif "kind of contact" not in section.text:
            self._record_value(
                "tested everybody", "the tenths", _find_cell(worst, "(profit|Profit|cost) so far")
            )

    def _read_rules(self, section):
        if not section.tables:
            return
        *rules, total = section.rows
        if rules[-1]["Who"] != "The other groups":
            self._record_value("rules", "the rules", len(rules))
        self._record_value("people", "the rules", total["People"])
        self._record_value("contacts", "the rules", total.get("Contacts"))
        self._record_value("profit", "the rules", _find_cell(total, PROFIT_PATTERN))
        self._record_match("people", "the tree", r"Everyone (N) people", section.text)

    def _read_roc(self, section):
        first = section.charts[1]["legend"][0][0]
        self._record_match("AUC", "the ROC curve", r"AUC (N)", first)

    def _read_contacted(self, section):
        for row in section.rows:
            if "(chosen)" in row["Model"]:
                self._record_value("tested contacts", "those contacted", row["Contacts"])
                self._record_value(
                    "tested profit", "those contacted", _find_cell(row, PROFIT_PATTERN)
                )
