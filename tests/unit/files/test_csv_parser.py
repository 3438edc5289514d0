import csv
import io
import random

import pytest

from breakeven.files import text


@pytest.mark.parametrize("seed", range(25))
def test_parser_round_trips_csv_module_output_across_blocks(land_and_read, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(text, "BLOCK_BYTES", rng.choice([150, 400, 10_000]))
    alphabet = rng.sample([" ", "\xa0", "\t", "\n", '"', ",", ";", "'", "\\", "é", "😀"], 3)
    alphabet += ["a", "0"]
    table = [
        [str(number), *("".join(rng.choices(alphabet, k=rng.randrange(4))) for _ in "ab")]
        for number in range(2, 80)
    ]
    buffer = io.StringIO()
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(buffer, delimiter=rng.choice(",;\t|"), quoting=quoting)
    writer.writerows([["id", "a", "b"], *table])
    landed, rows = land_and_read(buffer.getvalue())
    assert rows == [(int(row[0]), *(cell.strip() or None for cell in row)) for row in table]
    assert landed.notes == []


@pytest.mark.parametrize("padding", [" ", "  ", "\t", "\xa0", "\u3000"])
@pytest.mark.parametrize("cell_template", ["{}", "{}x", "x{}", '"{}"', '"{}x"', '"x{}"'])
def test_parser_trims_single_padded_cell(land_and_read, padding, cell_template):
    _, rows = land_and_read(f"a,b\n{cell_template.format(padding)},1\n")
    assert rows == [(2, "x" if "x" in cell_template else None, "1")]


def test_parser_preserves_row_numbers_in_large_irregular_file(land_and_read):
    _, rows = land_and_read("id,a,b\n" + '1,5" nail,x\n2,"b\nc",y\n\n3,z\n' * 100_000)
    cycle = {0: ("1", '5" nail', "x"), 1: ("2", "b\nc", "y"), 3: ("3", "z", None)}
    assert rows == [
        (index + 2, *cycle[index % 4]) for index in range(400_000) if index % 4 in cycle
    ]


def test_parser_keeps_quotes_inside_unquoted_value(land_and_read):
    _, rows = land_and_read('id,item\n1,5" nail\n2,the "best" one\n3,8" nail\n')
    assert [row[2] for row in rows] == ['5" nail', 'the "best" one', '8" nail']
