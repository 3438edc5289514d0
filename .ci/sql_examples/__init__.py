"""Stubs of the macros that need dbt or a warehouse, so that SQLFluff can render the models."""

from typing import Any

_TEXT_FIELDS = (
    *("name", "column_name", "feature_name", "used_name", "list_name", "response"),
    *("key_column", "parent_column", "root_column", "date_column", "id_column", "order_column"),
    *("sql", "amount_sql", "where_sql", "match_column", "reason", "role"),
)
_EXAMPLE_ROW = {name: f"a_{name}" for name in _TEXT_FIELDS} | {
    "keys": "select 1",
    "position": 1,
    "source": "history",
    "parent": "history",
    "kind": "number",
    "otherwise": None,
    "roles": [],
    "rules": [],
    "line_columns": [],
    "responses": ["one", "other"],
    "has_as_of": True,
    "is_money": True,
    "is_as_of": True,
    "dated_by": None,
    "carried": [],
    "suppression_file_names": ["a_file"],
}


def get_rows(*_: Any, **__: Any) -> list[dict[str, Any]]:
    return [_EXAMPLE_ROW]


def get_settings() -> dict[str, Any]:
    return _EXAMPLE_ROW


def get_recipe() -> dict[str, Any]:
    lists = {name: [_EXAMPLE_ROW] for name in ("columns", "joins", "features")}
    contacts = {"tables": ["contacts"], "window_days": 90}
    return lists | {
        "made_joins": [],
        "log": _EXAMPLE_ROW,
        "contacts": contacts,
        "words": {"missing": [""]},
    }


def join_spine_to_people() -> str:
    return "select __key from people"


def format_campaign_date(day: str, _: str) -> str:
    return day


def omit_database(relation: str) -> str:
    return relation


def format_campaign_source() -> str:
    return "path: campaign.yml"


def list_campaign_relations() -> list[str]:
    return ["a_model"]


def resolve_relation_call(call: str) -> str:
    return call


def get_payment_recency() -> str:
    return "least(log_features.log_recency_days, log_features.log_regular_recency_days)"


def is_deceased(person_id: str, known_ids: str) -> str:
    return "false"


def is_scorable(person_id: str) -> str:
    return f"{person_id} is not null"


def get_default_cost() -> str:
    return "1"


def select_response_bits() -> str:
    return "select response_bit from responses"


def get_id_column() -> str:
    return "a_name"
