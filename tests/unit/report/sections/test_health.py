import json

from breakeven.report.blocks import ChartBlock, TableBlock
from breakeven.report.sections.health import build_health_section
from tests.unit.report.warehouses import build_results

MARTS_SQL = """
    create table retention as select
        make_date(2020 + n::int, 4, 6) as fiscal_year_start, n = 3 as is_partial, 100 as donors,
        if(n = 1, 3, 60) as new_donors, 40 as retained_donors, 0.4::double as retention_rate,
        2 as second_year_donors, 0.02::double as second_year_rate,
        38 as multi_year_donors, 0.5::double as multi_year_rate
    from range(4) as years (n);
    create table revenue_by_year as select
        fiscal_year_start, is_partial, if(year(fiscal_year_start) = 2021, 77000, 0)
        as exceptional_amount, 5012 + exceptional_amount as one_off_amount,
        1234 as recurring_amount, one_off_amount + recurring_amount as amount,
        90 as one_off_payers, if(year(fiscal_year_start) = 2020, 1, 10) as recurring_payers
    from retention;
    create table cohort_value as select
        *, true as is_new_known, year + years_since_recruitment = 2023 as is_partial,
        make_date(year, 4, 6) as recruitment_year_start,
        if(years_since_recruitment = 1, 1000, 0) as exceptional_amount,
        100 + exceptional_amount / 2 as net
    from (values ('<b>WEB', 2021, 20), ('<b>WEB', 2022, 50), ('JO BLOGGS', 2021, 9))
        as cohorts (source, year, donors), range(2) as ages (years_since_recruitment);
"""


def build_blocks(block_type, sql=""):
    blocks = build_health_section(build_results(MARTS_SQL + sql, margin=0.5))
    return [block for block in blocks if isinstance(block, block_type)]


def test_years_are_rounded_without_small_groups_or_exceptional_gifts():
    table = build_blocks(TableBlock)[0]
    assert table.header[0] == "Year from 6 April"
    assert table.rows == [
        ["2020", "100", "60", "40%", "$5,000", ""],
        ["2021", "100", "", "40%", "$5,000", "$1,200"],
        ["2022", "100", "60", "40%", "$5,000", "$1,200"],
        ["2023 (part)", "100", "60", "", "$5,000", "$1,200"],
    ]


def test_charts_leave_out_partial_years_and_small_groups():
    income, retention = (block.plot for block in build_blocks(ChartBlock))
    [lines] = income.chart.to_dict()["datasets"].values()
    assert [(line["x"], line["y"]) for line in lines] == [
        ([2020, 2021, 2022], [5000] * 3),
        ([2021, 2022], [1200] * 2),
    ]
    assert [entry.names for entry in retention.legend] == [["Everybody"], ["Not new last year"]]
    assert "0.02" not in json.dumps(retention.chart.to_dict())


def test_sources_count_only_large_cohorts_with_two_whole_years():
    assert build_blocks(TableBlock)[1].rows == [["<b>WEB", "20", "$10.00"]]


def test_section_is_empty_with_one_year():
    assert build_blocks(object, "delete from retention where not is_partial") == []
