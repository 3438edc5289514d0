import pytest

from breakeven.errors import InputError
from breakeven.ingestion.roles import RoleResolver
from tests.unit.config.campaign_keys import HISTORY_KEYS, TRANSACTION_KEYS, make_campaign


@pytest.fixture
def resolve(open_file):
    def resolve_keys(**keys):
        files = [
            open_file("history", "Donor ID,Gift,Age,Rank\n1,5,50,2\n"),
            open_file("audience", "Donor ID,Age,Rank\n1,50,2\n"),
            open_file("account", "Donor ID,Age,Branch\n1,3,7\n"),
            open_file("branch", "Code,Region\n7,North\n"),
        ]
        campaign = make_campaign(HISTORY_KEYS, audience="audience.csv", id="donor_id", **keys)
        return RoleResolver(campaign, files)

    return resolve_keys


def get_column(resolver, source, name):
    return next(column for column in resolver.get_columns(source) if column.name == name)


def test_role_determines_kind_despite_types(resolve):
    columns = resolve(types={"Donor ID": "number", "Age": "%y%m"}).get_columns("history")
    assert [(column.roles, column.kind, column.format) for column in columns] == [
        (["id"], "text", None),
        (["amount"], "number", None),
        ([], "date", "%y%m"),
        ([], None, None),
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("age", [True, True, True]), ("history.age", [True, True, False])],
)
def test_exclude_applies_to_every_table_unless_qualified(resolve, name, expected):
    resolver = resolve(exclude=name)
    sources = ("history", "audience", "account")
    assert [get_column(resolver, source, "Age").is_excluded for source in sources] == expected


def test_carried_column_with_builtin_name_gets_suffix(resolve):
    assert get_column(resolve(carry="rank"), "audience", "Rank").list_name == "Rank_audience"


def test_chained_join_keeps_root_column(resolve):
    joins = [
        {"name": "account", "file": "account.csv", "key": "Donor ID"},
        {"name": "branch", "file": "branch.csv", "key": "code", "to": "account.branch"},
    ]
    assert [
        (join.key_column, join.parent, join.parent_column, join.root_column)
        for join in resolve(joins=joins).joins
    ] == [("Donor ID", "history", "__id", "__id"), ("Code", "account", "Branch", "__id")]


def test_amount_expression_assigns_role_to_each_factor(open_file):
    section = TRANSACTION_KEYS["transactions"] | {"amount": "quantity * price"}
    file = open_file("transactions", "id,date,Quantity,Price\n1,2025-01-01,2,3\n")
    resolver = RoleResolver(make_campaign(TRANSACTION_KEYS, transactions=section), [file])
    roles = [column.roles for column in resolver.get_columns("transactions")]
    assert roles == [["id"], ["date"], ["amount"], ["amount"]]


def test_resolver_reports_all_problems_together(resolve):
    with pytest.raises(InputError) as error_info:
        resolve(weight="gifts", keep=["gift", "rank"], exclude="rank")
    assert str(error_info.value).splitlines() == [
        "weight: history_0.csv has no column 'gifts'. Did you mean 'Gift'?",
        "keep: 'Gift' is the amount, which is never a feature.",
        "'Rank' is under both keep and exclude. Remove it from one.",
    ]
