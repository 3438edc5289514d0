"""Opening a report in the browser, and reading what it renders."""

import re
from dataclasses import dataclass

from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

NUMBER_PATTERN = r"-?\u2060?[$£]?\d+(?:,\d{3})*(?:\.\d+)?"
READ_SECTIONS_SCRIPT = """const selectAll = (root, query) => [...root.querySelectorAll(query)];
const getTexts = (root, query) =>
    selectAll(root, query).map((element) => element.textContent.trim());
return selectAll(document, "header, section").map((section) => ({
    title: getTexts(section, "h2")[0] ?? "",
    text: getTexts(section, "h1, p, .outline li").join("\\n"),
    tiles: selectAll(section, ".figures > div").map((tile) => getTexts(tile, "dt, dd")),
    tables: selectAll(section, "table").map((table) =>
        selectAll(table, "tr").map((row) => getTexts(row, "th, td"))),
    charts: selectAll(section, "figure").map((figure) => ({
        text: getTexts(figure, "svg text").join("\\n"),
        legend: selectAll(figure, ".legend li").map((entry) => getTexts(entry, "span, em")),
        rows: Object.values(JSON.parse(getTexts(figure, ".spec")[0]).datasets ?? {}).flat(),
    })),
}))"""


@dataclass(frozen=True)
class RenderedSection:
    title: str
    text: str
    tiles: list
    tables: list
    charts: list

    @property
    def rows(self):
        """The rows of the first table, each as a dict keyed by column header."""
        header, *rows = self.tables[0]
        return [dict(zip(header, row, strict=True)) for row in rows]


class RenderedPage:
    """The open page. `page[text]` is the section with `text` in its title, or None."""

    def __init__(self, browser):
        self.header, *self.sections = (
            RenderedSection(**fields) for fields in browser.execute_script(READ_SECTIONS_SCRIPT)
        )

    def __getitem__(self, title_part):
        return next((section for section in self.sections if title_part in section.title), None)


def parse_numbers(*texts):
    matches = re.findall(NUMBER_PATTERN, " ".join(texts))
    return [float(re.sub(r"[^-\d.]", "", match)) for match in matches]


def get_line_points(chart, prefix):
    """Return the x and y values of the line of `chart` whose name starts with `prefix`."""
    [line_index] = [
        index
        for index, entry in enumerate(chart["legend"])
        if any(entry_name.startswith(prefix) for entry_name in entry)
    ]
    return next((row["x"], row["y"]) for row in chart["rows"] if row.get("line") == line_index)


def open_report(browser, path, width=1000):
    """Open the report at `path` in a viewport of `width` pixels, and wait until it is drawn."""
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    for log_type in ("browser", "performance"):
        browser.get_log(log_type)
    browser.get(path.as_uri())
    is_drawn_script = "return document.body.dataset.drawn"
    WebDriverWait(browser, 60, 0.05).until(lambda _: browser.execute_script(is_drawn_script))
    return RenderedPage(browser)


def read_calculator(browser, **inputs):
    """Type `inputs` into the calculator, and return its contacts, spend and profit."""
    for name, value in inputs.items():
        field = browser.find_element("name", name)
        field.clear()
        # `clear` fires no input event, so type a key even if `value` is empty.
        field.send_keys(f"0{Keys.BACKSPACE}{value}")
    return [output.text for output in browser.find_elements("tag name", "output")]
