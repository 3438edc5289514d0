"""Non-ASCII text and every allowed function give the same result on every engine."""

import random
import unicodedata
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sqlglot import exp

from breakeven.features import expressions
from breakeven.features.normalization import build_normalization_sql, collect_non_ascii_letters
from breakeven.features.recipe import ColumnSpec, FeatureSpec, Recipe
from tests import campaigns
from tests.recipes import compute_exported_features

WORDS = ["Gießen", "Zürich", "Le Mans", "Łódź", "Việt Trì", "Αθήνα", "Йошкар-Ола", "東京", "O'Hare"]


def randomize_spelling(word, rng):
    word = rng.choice([str, str.upper, str.lower])(word).replace(" ", rng.choice(" \xa0"))
    return "".join(
        unicodedata.normalize(rng.choice(["NFC", "NFD"]), character) for character in word
    )


def test_text_normalization_matches_unicode_uppercase(engine):
    rng = random.Random(0)
    texts = [randomize_spelling(rng.choice(WORDS), rng) for _ in range(300)]
    texts += ["Viê\u0323t", "ﬁn", "ẞ"]
    engine.load_table("texts", pl.DataFrame({"n": range(len(texts)), "t": texts}))
    normalized = build_normalization_sql(
        exp.column("t"), collect_non_ascii_letters(WORDS), engine.dialect
    ).sql(engine.dialect)
    actual = engine.run_query(f"select n, {normalized} as t from texts").sort("n")["t"].to_list()
    uppercase = [unicodedata.normalize("NFC", text).upper().replace("\xa0", " ") for text in texts]
    assert actual == [*uppercase[:-1], "SS"]


# Each expression maps to its expected values on the two rows below, computed by hand.
CASES = {
    "if(t <> 'groß', 1, 0)": [0, 1],
    "if(t in ('ANNULÉ', 'x'), 1, 0)": [0, 1],
    "if(t ilike '%nulé', 1, 0) + 2 * if(contains(t, 'OSS'), 1, 0)": [2, 1],
    "if(starts_with(t, 'gr'), 1, 0) + 2 * if(ends_with(t, 'LÉ'), 1, 0)": [1, 2],
    "if(regexp_matches(lower(t), 'ulé'), 1, 0) + 2 * if(regexp_matches(t, '^\\w[A-Z]'), 1, 0)": [
        2,
        1,
    ],
    "round(x) + round(x / 10, 2)": [3.25, -8.75],
    "x % 2 + cast(x as int)": [3.5, -9.5],
    "coalesce(x / (x - 2.5), 9)": [9, 0.75],
    "greatest(x, nullif(x, 2.5), 0) + least(x, 1)": [3.5, -7.5],
    "abs(x) + sign(x) + floor(x) + ceil(x) + power(x, 2)": [14.75, 47.75],
    "sqrt(exp(ln(abs(x) * 10 + 11 * sign(x) + 0)))": [6, 8],
    "year(d) + month(d) + day(d) + extract(year from d)": [4079, 4089],
    "date_diff('day', date '2024-01-01', d)": [59, -1],
    "if(d between date '2024-01-01' and date '2024-03-01' - interval 1 day, 1, 0)": [1, 0],
    "length(left(t, 1) || right(t, 2) || trim(substring(t, 2, 1)) || concat(null, 'a'))": [5, 5],
    "strpos(replace(t, 'R', 'n'), 'n') + length(split_part('a-bc', '-', 2))": [4, 4],
}


def test_allowed_functions_give_expected_values(engine):
    dates = [date(2024, 2, 29), date(2023, 12, 31)]
    rows = {"id": ["a", "b"], "t": ["\xa0GROSS\t", "annule\u0301"], "x": [2.5, -7.5], "d": dates}
    engine.load_table("people", pl.DataFrame(rows))
    kinds = {"id": "text", "t": "text", "x": "number", "d": "date"}
    columns = [
        ColumnSpec(source="history", name=name, kind=kind, roles=["id"] if name == "id" else [])
        for name, kind in kinds.items()
    ]
    features = [
        FeatureSpec(
            name=f"f{index}",
            source="history",
            expression=expressions.canonicalize_expression(text, lambda name, _: name),
        )
        for index, text in enumerate(CASES)
    ]
    actual = compute_exported_features(
        engine, Recipe(columns=columns, features=features), {"history": "people"}
    )
    for feature, (text, expected) in zip(features, CASES.items(), strict=True):
        assert actual[feature.name].to_list() == pytest.approx(expected), text
    used_types = {
        type(node) for text in CASES for node in expressions.parse_expression(text).walk()
    }
    assert set(expressions.FUNCTIONS.values()) - used_types == {exp.Upper}


@pytest.fixture(scope="module")
def unicode_run(tmp_path_factory):
    rng, numpy_rng = random.Random(1), np.random.default_rng(1)

    def make_people(row_count, first_id):
        town = numpy_rng.integers(len(WORDS), size=row_count)
        table = {
            "donor_id": [str(first_id + row) for row in range(row_count)],
            "town": [randomize_spelling(WORDS[index], rng) for index in town],
            "gift": (numpy_rng.random(row_count) < 0.05 + 0.08 * town) * (10.0 + 3 * (town % 4)),
        }
        return pl.DataFrame(table)

    audience = make_people(300, 5000).drop("gift")
    audience[0, "town"] = "n\u0303ew"
    tables = {"history": make_people(1500, 0), "audience": audience}
    directory = tmp_path_factory.mktemp("unicode")
    return campaigns.run_campaign(
        directory, tables, **campaigns.MONEY_KEYS, models=["auto"], evaluation={"folds": 2}
    )


@pytest.mark.long
def test_run_score_and_export_agree_on_unicode_text(engine, unicode_run, tmp_path):
    expected = unicode_run.query_rescored()
    assert expected["expected_profit"].n_unique() in (len(WORDS), len(WORDS) + 1)
    engine.load_table(
        "audience", pl.read_csv(unicode_run.directory / "audience.csv", infer_schema=False)
    )
    options = ["--table", "audience", "--dialect", engine.dialect]
    query = campaigns.run_command(
        unicode_run.directory, "export", "out/model.json", *options
    ).stdout
    output_path = tmp_path / "s.parquet"
    campaigns.run_command(
        unicode_run.directory, "score", "out/model.json", "audience.csv", "--out", output_path
    )
    for actual in (engine.run_query(query), pl.read_parquet(output_path)):
        assert_frame_equal(actual.sort("id"), expected[actual.columns], rel_tol=0, abs_tol=1e-9)


def build_recipe(kind, expression):
    columns = [
        ColumnSpec(source="history", name="id", kind="text", roles=["id"]),
        ColumnSpec(source="history", name="x", kind=kind),
    ]
    feature = FeatureSpec(name="f", source="history", expression=expression)
    return Recipe(columns=columns, features=[feature])


@pytest.mark.engines
@pytest.mark.xdist_group("postgres")
@pytest.mark.parametrize("collation", ["C", "tr-x-icu"])
def test_flags_match_in_any_postgres_collation(postgres, collation):
    cells = ["sí", "oui", "nein", "nan", "inf"]
    postgres.load_table("people", pl.DataFrame({"id": list("abcde"), "x": cells}))
    postgres.connection.execute(f'alter table people alter x type text collate "{collation}"')
    recipe = build_recipe(
        "flag", "case when x = 'yes' then 1 when x = 'no' then 0 when x is null then 2 end"
    )
    actual = compute_exported_features(postgres, recipe, {"history": "people"})
    assert actual["f"].to_list() == [1, 1, 0, 2, 2]


@pytest.mark.engines
@pytest.mark.xdist_group("postgres")
@pytest.mark.parametrize(
    ("sql", "expected"),
    [("1234.5::money", 1234.5), ("0.1::float8 + 0.2", 0.1 + 0.2), ("7", 7), ("'2.5'::text", 2.5)],
)
def test_export_reads_every_postgres_number_type_exactly(postgres, sql, expected):
    postgres.connection.execute(
        f"drop table if exists people; create table people as select 'a' as id, {sql} as x"
    )
    actual = compute_exported_features(postgres, build_recipe("number", "x"), {"history": "people"})
    assert actual["f"].to_list() == [expected]
