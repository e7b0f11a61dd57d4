import csv
from functools import partial

import numpy as np
import pandas as pd
import pytest

from kmeans_toolkit.reading import given, plain, writing
from kmeans_toolkit.reading.table import load_table
from kmeans_toolkit.reading.writing import with_columns, write_csv, write_table


@pytest.fixture
def written(tmp_path):
    def written(frame):
        write_csv(frame, tmp_path / "out.csv")
        assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    return written


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_formulas_stay_text(written, dtype):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1\n+2", "\t1"]
    rows = written(pd.DataFrame({"=name": pd.Series(formulas, dtype=dtype)}))
    assert rows == [[f"'{text}"] for text in ["=name", *formulas]]


def test_other_cells_are_unchanged(written):
    texts = ["-3.5", "東京", 'a,"b"\nc', "-"]
    assert written(pd.DataFrame({"t": texts, "n": -1.5}))[1:] == [[t, "-1.5"] for t in texts]


def test_signed_text_that_cannot_run_is_left_alone(written):
    texts = ["-5", "+49 30 123", "+1 (555) 010-99", "-€12.50", "-1 234,5 €", "-12%", "-3°C", "--"]
    assert written(pd.DataFrame({"t": texts}))[1:] == [[text] for text in texts]
    formulas = ["+1-555-010", "-1 2+cmd|a!b", "+1 SUM(A1)", "-5\n=A1", "- A1"]
    assert written(pd.DataFrame({"t": formulas}))[1:] == [[f"'{text}"] for text in formulas]


def test_numbers_take_the_decimal_mark_and_only_what_needs_quotes_has_them(tmp_path):
    frame = pd.DataFrame({"a;b": ["1,10", 'x"y'], "distance": pd.array([0.5, None], "Float64")})
    write_csv(frame, tmp_path / "out.csv", ";", ",")
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == '"a;b";distance\n1,10;0,5\n"x""y";\n'


def test_whole_numbers_beside_blanks_are_written_in_full(written):
    frame = pd.DataFrame({"id": [123456789012345, np.nan], "cluster": pd.array([None, 2], "Int64")})
    assert written(frame)[1:] == [["123456789012345", ""], ["", "2"]]


def test_blocks_join_up(written, monkeypatch):
    monkeypatch.setattr(writing, "_BLOCK_CELLS", 1)
    assert written(pd.DataFrame({"n": range(2500)})) == [["n"], *([str(n)] for n in range(2500))]


def test_a_clashing_input_column_is_kept():
    frame = pd.DataFrame({"cluster": ["a", "b"], "cluster (input)": 0}, index=[7, 7])
    joined = with_columns(frame, {"cluster": pd.Series([1, 2], index=frame.index)})
    assert joined.to_dict("list") == {
        "cluster (input) (input)": ["a", "b"],
        "cluster (input)": [0, 0],
        "cluster": [1, 2],
    }
    assert joined.index.tolist() == [7, 7]
    assert list(frame) == ["cluster", "cluster (input)"]


@pytest.mark.parametrize("largest", [5, 123456789012345])
@pytest.mark.parametrize("marks", [(",", "."), (";", ","), (",", ",")])
def test_a_long_run_of_numbers_is_written_as_its_columns_would_be(
    tmp_path, monkeypatch, largest, marks
):
    rng = np.random.default_rng(0)
    kinds = [pd.DataFrame(rng.normal(0, 9, (4, 60)).astype(kind)) for kind in ("f4", "i8", "f8")]
    frame = pd.concat(kinds, axis=1, ignore_index=True).add_prefix("c")
    frame["c130"] = [largest, np.nan, 3, -2]
    write_csv(frame, tmp_path / "runs.csv", *marks)
    monkeypatch.setattr(writing, "_LONG_RUN", 10**9)
    write_csv(frame, tmp_path / "columns.csv", *marks)
    assert (tmp_path / "runs.csv").read_bytes() == (tmp_path / "columns.csv").read_bytes()


@pytest.mark.parametrize("seps", [",,", ",\t", "||", "\t\t"])
@pytest.mark.parametrize("cell", ["x", "=A1", " @a", "-2+3", "-.", "＋a", "+49 1", "-1e3", "\ta b"])
@pytest.mark.parametrize("short_cut", [True, False])
def test_a_plain_file_is_copied_by_lines_as_its_cells_would_be(
    tmp_path, monkeypatch, seps, cell, short_cut
):
    monkeypatch.setattr(plain, "LEAST_BYTES", 0 if short_cut else 10**9)
    monkeypatch.setattr(given, "_BLOCK_LETTERS", 999)
    rows = np.random.default_rng(0).normal(size=(300, 4)).round(2).astype(str).astype(object)
    rows[:, 1], rows[250, 1] = "Oslo", cell.replace(seps[0], "")
    lines = list(map(seps[0].join, ["abcd", *rows]))
    (tmp_path / "t.csv").write_bytes(
        "\r\n".join([*lines[:280], *[""] * short_cut, *lines[280:]]).encode()
    )
    table, added = load_table(tmp_path / "t.csv"), {"a": pd.Series(range(300))}
    assert isinstance(table.original, given.PlainLines)
    out = tmp_path / ("out.tsv" if seps[1] == "\t" else "out.csv")
    write_table(table, added, out)
    write_csv(with_columns(table.as_given(), added), tmp_path / "cells.csv", seps[1])
    assert out.read_bytes() == (tmp_path / "cells.csv").read_bytes()


@pytest.mark.parametrize("place", [0, 5])
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("out", ["csv", "xlsx", "parquet", "json"])
def test_a_grand_total_is_written_back_without_a_cluster(tmp_path, place, kind, out):
    rows = [[number, 10 + number**2, 3.5 * number] for number in range(1, 6)]
    rows.insert(place, ["Total", 105, 52.5])
    frame = pd.DataFrame(rows, columns=["shop", "a", "b"])
    (frame.to_csv if kind == "csv" else frame.to_excel)(tmp_path / f"t.{kind}", index=False)
    table = load_table(tmp_path / f"t.{kind}")
    assert len(table.frame) == len(table.as_given()) == 5
    write_table(table, {"cluster": pd.Series(range(1, 6))}, path := tmp_path / f"out.{out}")
    read = (
        partial(pd.read_excel, engine="calamine") if out == "xlsx" else getattr(pd, f"read_{out}")
    )
    found = read(path)
    assert found["shop"].astype(str).tolist() == frame["shop"].astype(str).tolist()
    assert found["a"].tolist() == frame["a"].tolist()
    assert found["cluster"].fillna(0).tolist() == [0 if n == "Total" else n for n in frame["shop"]]
