import os
import shutil

import pytest
from selenium import webdriver

from tests.integration.report import extra_campaigns

CHROMIUM_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


def _define_session_fixture(name, build, *dependencies):
    """Return a fixture `name` that calls `build` with a directory and the `dependencies`."""

    @pytest.fixture(scope="session", name=name)
    def fixture(request, tmp_path_factory):
        return build(tmp_path_factory.mktemp(name), *map(request.getfixturevalue, dependencies))

    return fixture


plan_run = _define_session_fixture("plan_run", extra_campaigns.run_plan_campaign)
offers_run = _define_session_fixture("offers_run", extra_campaigns.run_offers_campaign)
later_run = _define_session_fixture("later_run", extra_campaigns.run_later_campaign)
capped_run = _define_session_fixture("capped_run", extra_campaigns.run_capped_campaign)
donors_study_run = _define_session_fixture(
    "donors_study_run", extra_campaigns.run_donors_study_campaign, "real_data"
)
hillstrom_run = _define_session_fixture(
    "hillstrom_run", extra_campaigns.run_hillstrom_campaign, "real_data"
)


@pytest.fixture(scope="session")
def browser():
    chromium_path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (chromium_path and (driver_path := shutil.which("chromedriver"))):
        pytest.skip("chromium and chromedriver are not both on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium_path
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in CHROMIUM_FLAGS:
        options.add_argument(flag)
    if is_root:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # Given both paths, Selenium never starts its manager, which downloads and sends statistics.
    with webdriver.Chrome(options, webdriver.ChromeService(driver_path)) as session:
        yield session
