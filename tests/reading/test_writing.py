import csv

import numpy as np
import pandas as pd
import pytest

from kmeans_toolkit.reading import writing
from kmeans_toolkit.reading.writing import with_columns, write_csv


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
