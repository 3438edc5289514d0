"""The dbt project under the `dbt` executable, without the `breakeven` command."""

import pytest

from benchmarks.campaigns import build_donors_settings
from tests.campaigns import write_campaign
from tests.dbt_projects import invoke_checkout_dbt

pytestmark = pytest.mark.long


def test_dbt_compiles_and_documents_without_campaign(tmp_path):
    for arguments in (["compile"], ["docs", "generate"]):
        result = invoke_checkout_dbt(tmp_path, *arguments)
        assert result.status == 0, result.stdout
    assert (tmp_path / "target" / "catalog.json").exists()


def test_dbt_run_on_kdd98_donors_reaches_profit_and_needs_its_campaign(tmp_path, real_data):
    write_campaign(tmp_path, **build_donors_settings(real_data))
    for subcommand in ("run", "test"):
        result = invoke_checkout_dbt(
            tmp_path, subcommand, BREAKEVEN_CAMPAIGN=tmp_path / "campaign.yml"
        )
        assert result.status == 0, result.stdout

    result = invoke_checkout_dbt(tmp_path, "run")
    assert result.status == 1
    assert "set BREAKEVEN_CAMPAIGN" in result.stdout
    profits = dict(result.query_table("select model, profit from model_comparison").rows())
    assert profits["contact_all"] == pytest.approx(10_788.54, abs=1)
    assert profits["auto"] >= 16_000
