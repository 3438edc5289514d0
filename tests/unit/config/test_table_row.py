from datetime import date
from enum import StrEnum
from typing import Annotated

from pydantic import BaseModel, Json

from breakeven.config.table_row import BIGINT, TableRow


class Channel(StrEnum):
    MAIL = "mail"


class Point(BaseModel):
    x: float
    y: int


class ExampleRow(TableRow):
    FLATTENED_FIELDS = ("origin",)

    origin: Point
    channel: Channel
    day: date | None
    total: Annotated[int | None, BIGINT]
    points: list[Point]
    document: Json[Point]


def test_column_definitions_derive_from_annotations():
    assert ExampleRow.build_column_definitions() == (
        "x double, y integer, channel varchar, day date, total bigint, "
        "points struct(x double, y integer)[], document varchar"
    )
