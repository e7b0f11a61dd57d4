"""Workbooks, Parquet, JSON, arrays and frames."""

from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.numerals import TEXT
from kmeans_toolkit.reading.table import load_table, read_table
from kmeans_toolkit.reading.writing import write_csv

FRAME = pd.DataFrame(
    {"zip": ["01234", "98765", "00001"], "n": [1, 2, 5], "x": [1.234, 2.5, np.nan]}
).astype({"zip": TEXT})
WRITERS = {
    "xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": FRAME.to_parquet,
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "json": lambda path: FRAME.to_json(path, orient="records", indent=2),
}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", WRITERS)
def test_formats_agree(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"data.{suffix}")
    pd.testing.assert_frame_equal(read_table(path), FRAME)


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_cut_off_file_is_refused(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"data.{suffix}")
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(InputError):
        read_table(path)


def test_sheets(tmp_path):
    rows = [["a", "b"], [1.234, "2,5"], [2.345, "3,5"], [3.456, "1"]]
    path = workbook(tmp_path / "a.xlsx", notes=[["About"], ["this"]], data=rows, more=[["z"], [7]])
    table = load_table(path)
    assert table.frame.to_dict("list") == {"a": [1.234, 2.345, 3.456], "b": [2.5, 3.5, 1]}
    assert "Read sheet 2 of 3." in table.notes
    assert read_table(path, sheet="more").to_dict("list") == {"z": [7]}
    with pytest.raises(InputError, match="Did you mean 'data'"):
        read_table(path, sheet="date")


def test_numbers_typed_as_text_in_a_sheet_share_a_decimal_mark(tmp_path):
    rows = [["a", "b", "c"], ["1.234", "2,5", 0.25], ["2.345", "3,5", 0.5]]
    assert read_table(workbook(tmp_path / "a.xlsx", data=rows)).iloc[0].tolist() == [
        1234,
        2.5,
        0.25,
    ]


def test_a_sheet_with_a_far_cell_is_refused_before_it_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="cells"):
        read_table(tmp_path / "far.xlsx")


def test_a_named_parquet_index_is_a_column(tmp_path):
    FRAME.set_index("n").to_parquet(tmp_path / "named.parquet")
    FRAME.iloc[[2, 0, 1]].to_parquet(tmp_path / "shuffled.parquet")
    assert list(read_table(tmp_path / "named.parquet")) == ["n", "zip", "x"]
    assert list(read_table(tmp_path / "shuffled.parquet")) == ["zip", "n", "x"]


def test_json_fields_are_flattened_and_long_ids_kept(tmp_path):
    (path := tmp_path / "a.jsonl").write_text(
        '{"id": 9007199254740993, "a": {"b": 1}}\n{"id": null}'
    )
    assert read_table(path).iloc[0].to_dict() == {"id": "9007199254740993", "a.b": 1}


def test_a_bad_json_line_is_named(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"a": 1}\n{"a": \n{"a": 2}\n')
    with pytest.raises(InputError, match="Line 2"):
        read_table(path)


def test_arrays(tmp_path):
    array = np.arange(4, dtype=">f4").reshape(2, 2)
    np.save(tmp_path / "a.npy", array)
    for source in (array, tmp_path / "a.npy"):
        assert read_table(source).to_dict("list") == {"column 1": [0, 2], "column 2": [1, 3]}
    assert list(read_table(np.zeros(2, [("a", int), ("b", float)]))) == ["a", "b"]


def test_pickled_arrays_are_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="NumPy"):
        read_table(tmp_path / "a.npy")


def test_polars_and_series():
    pd.testing.assert_frame_equal(read_table(pl.from_pandas(FRAME)), FRAME)
    for series in (pl.Series("n", [1, 2, 5]), FRAME["n"]):
        pd.testing.assert_frame_equal(read_table(series), FRAME[["n"]])


def test_a_frame_keeps_its_index_and_is_left_alone():
    given = pd.DataFrame({0: ["1,5", "x", "2"], 1: [1.0, np.inf, 3.0], 2: 7}, index=["a", "a", "b"])
    before = given.copy()
    table = load_table(given)
    expected = pd.DataFrame({"0": [1.5, np.nan, 2], "1": [1, np.nan, 3], "2": 7}, index=given.index)
    pd.testing.assert_frame_equal(table.frame, expected)
    assert table.as_given().iloc[1].tolist() == ["x", np.inf, 7]
    table.frame.iloc[0] = 0
    pd.testing.assert_frame_equal(given, before)
    assert load_table(table) is table


def test_text_in_a_frame_takes_the_decimal_mark_but_numbers_do_not():
    given = pd.DataFrame({"text": ["1.234", "2.500"], "held": [Decimal("1.234"), Decimal("2.500")]})
    assert read_table(given, decimal=",").iloc[0].tolist() == [1234, 1.234]


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([Decimal("1.5"), None], "float64"),
        (pd.array([1, 2], "Int8"), "int64"),
        (pd.array([1, None], "Int64"), "float64"),
        (pd.array([2**60 + 1, None], "Int64"), "str"),
        (np.array([2**63 + 1, 1], "uint64"), "str"),
        (np.array([1, 2], "float16"), "float64"),
        (pd.array([1.5, None], "double[pyarrow]"), "float64"),
        (pd.array(["1", None], pd.ArrowDtype(pa.string())), "float64"),
        (pd.array([Decimal("1.5"), None], pd.ArrowDtype(pa.decimal128(3, 1))), "float64"),
        (pd.array([[1], None], pd.ArrowDtype(pa.list_(pa.int8()))), "str"),
        (pd.array([date(2024, 1, 1), None], "date32[pyarrow]"), "datetime64[ms]"),
        (pd.arrays.SparseArray([0.0, 1.5]), "float64"),
        (pd.Categorical(["a", None]), "category"),
        ([True, False], "bool"),
        (pd.array([True, None], "boolean"), "str"),
        (np.array(["2024-01-01", "NaT"], "datetime64[s]"), "datetime64[s]"),
        (np.array([1, 2], "timedelta64[s]"), "timedelta64[s]"),
        (pd.period_range("2024-01", periods=2, freq="M"), "str"),
        ([[1, 2], {"a": 1}], "str"),
        ([1j, 2j], "str"),
        ([None, None], "float64"),
    ],
)
def test_column_types(tmp_path, values, dtype):
    table = load_table(pd.DataFrame({"x": values, "n": [1, 2]}))
    assert table.frame["x"].dtype == (TEXT if dtype == "str" else dtype)
    assert len(table.fingerprint) == 12
    write_csv(table.as_given(), tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").shape == (2, 2)


def test_multi_indexes():
    labels = pd.MultiIndex.from_tuples([("a", "min"), ("a", "max")])
    frame = read_table(pd.DataFrame([[1, 2], [3, 4]], index=labels, columns=labels))
    assert list(frame) == ["a min", "a max"]
    assert frame.index.equals(labels)


@pytest.mark.parametrize("source", [None, 3, pd.DataFrame(), np.zeros((2, 2, 2)), "absent", "."])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(InputError):
        read_table(source)


def test_full_width_digits_are_digits():
    assert read_table(pd.DataFrame({"yen": ["1.5", "９０．５", "－２"]})).yen.tolist() == [
        1.5,
        90.5,
        -2,
    ]


def test_broken_text_in_a_binary_file_is_our_error(tmp_path):
    text = pa.array([b"caf\xe9", b"a"]).view(pa.string())
    pyarrow.parquet.write_table(pa.table({"t": text, "x": [1, 2]}), tmp_path / "t.parquet")
    records = np.array([(1, "ab")] * 2, dtype="i4,U3")
    records.view("u4")[1] = 0x64636261
    np.save(tmp_path / "t.npy", records)
    for name in ("t.parquet", "t.npy"):
        with pytest.raises(InputError, match="cannot be read"):
            read_table(tmp_path / name)
