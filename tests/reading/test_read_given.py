"""A table gives its cells back as its source has them."""

import pickle
from datetime import date
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading import plain
from kmeans_toolkit.reading import table as reading
from kmeans_toolkit.reading.table import load_table, read_table

NAMES = ["code", "unit  price", "phone ", "note"]
ROWS = [["008.45", "€12.50", "+4930123", "NA"], ["1.10", "€3", "+4940", " a "]]
ROWS += [["12E3", "", "+331", "21%"]]


def write(path, rows, sep=";"):
    path.write_text("".join(sep.join(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("repeats", [1, 100])
def test_text_comes_back_as_typed(tmp_path, repeats):
    path = write(tmp_path / "a.csv", [["Title"], NAMES, *ROWS * repeats, ["Source: us"]])
    table = pickle.loads(pickle.dumps(load_table(path)))
    path.unlink()
    assert list(table.as_given()) == NAMES
    assert table.as_given().fillna("").to_numpy().tolist() == ROWS * repeats


@pytest.mark.parametrize("least_bytes", [0, 10**9])
def test_a_large_file_is_read_again_unless_it_changed(tmp_path, monkeypatch, least_bytes):
    monkeypatch.setattr(reading, "HELD_BYTES", 0)
    monkeypatch.setattr(plain, "LEAST_BYTES", least_bytes)
    rows = [[f"00{n % 7}.50", f"{n % 5}.10"] for n in range(300)]
    table = load_table(path := write(tmp_path / "a.csv", [["x", "y"], *rows]))
    assert (table.as_given().to_numpy().tolist(), table.separator) == (rows, ";")
    write(path, [["x", "y"], *rows[1:]])
    with pytest.raises(InputError, match="changed"):
        table.as_given()


def test_stored_cells_keep_their_types(tmp_path):
    rows = [["008.45", 1, 2.5, date(2024, 1, n)] for n in (1, 2, 3)]
    rows[1][2] = "refused"
    book = openpyxl.Workbook()
    for row in [["Title"], [], list("abcd"), *rows]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert load_table(tmp_path / "a.xlsx").as_given().to_numpy().tolist() == rows

    frame = pd.DataFrame({"a": ["008.45", "1.10"], "b": [Decimal("1.10"), Decimal("2.00")]})
    frame.to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(load_table(tmp_path / "a.parquet").as_given(), frame)

    (tmp_path / "a.jsonl").write_text('{"a": "1.10", "b": 7}\n{"a": "12E3", "b": 8}')
    cells = load_table(tmp_path / "a.jsonl").as_given().to_numpy().tolist()
    assert cells == [["1.10", 7], ["12E3", 8]]


def test_a_percentage_is_the_same_number_in_a_workbook_and_its_csv(tmp_path):
    book = openpyxl.Workbook()
    for row in [["share", "n"], [0.21, 1], [0.073, 5], [0, 2]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    path = write(tmp_path / "a.csv", [["share", "n"], ["21%", "1"], ["7.3%", "5"], ["0", "2"]])
    assert read_table(path).equals(read_table(tmp_path / "a.xlsx"))
    assert load_table(tmp_path / "a.xlsx").percent_columns == frozenset()
    assert load_table(path).percent_columns == {"share"}
    again = load_table(read_table(path).iloc[:2])
    assert (again.percent_columns, again.frame["share"].tolist()) == ({"share"}, [0.21, 0.073])
    again.as_given().to_parquet(tmp_path / "a.parquet")
    assert load_table(tmp_path / "a.parquet").percent_columns == {"share"}
