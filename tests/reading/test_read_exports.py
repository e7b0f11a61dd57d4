"""Files from statistics programs, archives, folders and workbooks with more than cells."""

import bz2
import gzip
import pickle
import sqlite3
import zipfile
from contextlib import closing
from datetime import time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.numerals import TEXT
from kmeans_toolkit.reading.table import load_table, read_table

FRAME = pd.DataFrame(
    {"town": ["Oslo", "Zürich", "Rome", "Bern"], "n": [3, 1, 9, 4], "x": [1.5, 2.25, np.nan, 7]}
).astype({"town": TEXT})
CSV = FRAME.to_csv(index=False)


def assert_is_frame(path):
    pd.testing.assert_frame_equal(read_table(path), FRAME, check_dtype=False)


@pytest.mark.parametrize(
    "write",
    [
        pyreadstat.write_sav,
        lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
        pyreadstat.write_dta,
        lambda frame, path: frame.to_stata(path, write_index=False, version=114),
        pyreadstat.write_xport,
    ],
)
def test_statistics_files_are_known_by_their_content(tmp_path, write):
    write(FRAME, path := tmp_path / "data")
    assert_is_frame(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=r"cannot be read as (an SPSS|a Stata|a SAS)"):
        read_table(path)


@pytest.mark.parametrize(
    ("write", "gap", "declared", "typed"),
    [
        (pyreadstat.write_sav, 99, {"missing_ranges": {"q": [{"lo": 97, "hi": 99}]}}, 99),
        (pyreadstat.write_dta, "a", {"missing_user_values": {"q": ["a"]}}, ".a"),
    ],
)
def test_labels_are_kept_and_declared_missing_values_are_blank(
    tmp_path, write, gap, declared, typed
):
    write(
        pd.DataFrame({"q": [1, 2, gap, 1], "age": [30, 41, 52, 63]}),
        tmp_path / "survey",
        column_labels={"q": "Is it cheap?"},
        variable_value_labels={"q": {1: "Agree", 2: "Disagree", gap: "Refused"}},
        **declared,
    )
    table = load_table(tmp_path / "survey")
    np.testing.assert_array_equal(table.frame["q"], [1, 2, np.nan, 1])
    assert table.questions == {"q": "Is it cheap?"}
    assert table.value_labels == {"q": {1: "Agree", 2: "Disagree"}}
    assert table.as_given()["q"][2] == typed


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_arff(load, end):
    lines = [
        "% towns", "@RELATION towns", "", "@ATTRIBUTE 'the town' {Oslo, Zürich, 'New York'}",
        "@attribute n INTEGER", "@attribute class {1,2}", "@DATA", "% rows",
        "Oslo,3,1", "Zürich,?,2", "'New York',9,?",
    ]  # fmt: skip
    frame = load(end.join(lines)).frame
    assert frame.astype(object).fillna("").to_dict("list") == {
        "the town": ["Oslo", "Zürich", "New York"],
        "n": [3, "", 9],
        "class": ["1", "2", ""],
    }


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_zip_of_one_table(tmp_path):
    FRAME.to_excel(tmp_path / "a.xlsx", index=False)
    others = {"data/": "", "__MACOSX/data/._a.csv": "x", "README.txt": "About", "form.pdf": "x"}
    for name, content in {"data/a.csv": CSV, "a.xlsx": (tmp_path / "a.xlsx").read_bytes()}.items():
        assert_is_frame(path := zipped(tmp_path / "a.zip", others | {name: content}))
        assert load_table(path).as_given().shape == FRAME.shape
    with pytest.raises(InputError, match=r"2 tables, such as 'a\.csv', 'b\.csv'\. Unzip"):
        read_table(zipped(tmp_path / "a.zip", {"a.csv": CSV, "b.csv": CSV}))


def test_a_partitioned_parquet_folder(tmp_path):
    FRAME.to_parquet(folder := tmp_path / "sales", partition_cols=["town"], index=False)
    (folder / "_SUCCESS").touch()
    found = read_table(folder).sort_values("n", ignore_index=True)[list(FRAME)]
    pd.testing.assert_frame_equal(found, FRAME.sort_values("n", ignore_index=True))
    FRAME[["town"]].to_parquet(folder / "other.parquet")
    with pytest.raises(InputError, match="different columns"):
        read_table(folder)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("orient", [None, "split", "index", "table"])
def test_json_as_pandas_writes_it(tmp_path, orient, indent):
    path = tmp_path / "a.json"
    FRAME.to_json(path, orient=orient, indent=indent)
    pd.testing.assert_frame_equal(read_table(path)[list(FRAME)], FRAME)
    FRAME.set_index("town").to_json(path, orient=orient, indent=indent)
    pd.testing.assert_frame_equal(read_table(path).set_axis(list(FRAME), axis=1), FRAME)


def test_other_formats_are_named(tmp_path, load):
    FRAME.to_feather(tmp_path / "feather")
    with closing(sqlite3.connect(tmp_path / "sqlite")) as database:
        FRAME.to_sql("towns", database)
    for content, kind in {
        (tmp_path / "feather").read_bytes(): "Feather",
        (tmp_path / "sqlite").read_bytes(): "SQLite",
        zipped(tmp_path / "word", {"word/document.xml": ""}).read_bytes(): "Word",
        pickle.dumps(FRAME): "pickle",
        gzip.compress(b"X\n\0\0\0\3\0\4"): "R data",
        bz2.compress(CSV.encode()): "bzip2",
        b"%PDF-1.7\n": "PDF",
        FRAME.to_html().encode(): "HTML",
        np.random.default_rng(0).bytes(3_000): "binary",
    }.items():
        with pytest.raises(InputError, match=kind):
            load(content)


@pytest.mark.parametrize("sep", ",;\t")
@pytest.mark.parametrize("only_quoted", [False, True])
def test_whole_lines_in_quotes(load, sep, only_quoted):
    frame = FRAME.replace("Rome", f"Rome{sep} Italy")
    lines = frame.to_csv(index=False, sep=sep).splitlines()
    text = "\r\n".join(
        line if only_quoted and '"' not in line else '"' + line.replace('"', '""') + '"'
        for line in lines
    )
    pd.testing.assert_frame_equal(load(text).frame, frame)


def test_a_column_of_quoted_text_stays_one_column(load):
    assert load('"text"\n"Good, 5"\n"Poor, 1"\n"Fair, 3"\n').frame.shape == (3, 1)


def sheet_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book, book.active


def test_merged_cells_carry_their_value_but_a_title_stays_a_title(tmp_path):
    rows = [["Sales"], ["Area", "Food", None, "Drink", None], [None, "in", "out", "in", "out"]]
    rows += [
        ["North", 1, 5, 2, 8],
        [None, 7, 3, 9, 1],
        ["South", 4, 4, 6, 2],
        [None, 2, 9, 1, 5],
        ["Source: us"],
    ]
    book, sheet = sheet_of(rows)
    for cells in ("A1:E1", "A2:A3", "B2:C2", "D2:E2", "A4:A5", "A6:A7", "A8:E8"):
        sheet.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    frame = read_table(tmp_path / "a.xlsx")
    assert list(frame) == ["Area", "Food in", "Food out", "Drink in", "Drink out"]
    assert frame["Area"].tolist() == ["North", "North", "South", "South"]


def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = "".join(f"<table:table-row>{cell.format(n)}</table:table-row>" for n in (4, 9, 2))
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<table:table table:name="data">{rows}</table:table>',
    }
    assert read_table(zipped(tmp_path / "a.ods", members))["column 1"].tolist() == [4, 9, 2]


def test_pandas_levels_in_a_workbook(tmp_path):
    frame = FRAME.groupby("town").agg(["min", "max"])
    frame.to_excel(tmp_path / "a.xlsx")
    found = read_table(tmp_path / "a.xlsx")
    assert (list(found), len(found)) == (["town", "n min", "n max", "x min", "x max"], 4)


def test_hidden_rows_are_kept_and_reported(tmp_path):
    book, sheet = sheet_of([["a", "b"], [1, 5], [7, 3], [4, 4]])
    sheet.row_dimensions[3].hidden = sheet.row_dimensions[40].hidden = True
    book.save(tmp_path / "a.xlsx")
    table = load_table(tmp_path / "a.xlsx")
    assert len(table.frame) == 3
    assert "includes 1 row that the sheet hides" in table.skipped[0]


@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter", "calculated"])
def test_formulas_without_a_result_are_missing_and_reported(tmp_path, writer):
    rows = [["a", "b", "c"], *([n, 9 - n, f"=A{n + 1}*2"] for n in (1, 2, 3))]
    if writer == "openpyxl":
        sheet_of(rows)[0].save(tmp_path / "a.xlsx")
    else:
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
                if at and writer == "calculated":
                    sheet.write_formula(at, 2, row[2], None, 2 * at)
    table = load_table(tmp_path / "a.xlsx")
    if writer == "calculated":
        assert (table.frame["c"].tolist(), table.skipped) == ([2, 4, 6], ())
    else:
        assert table.frame["c"].isna().all()
        assert "3 formulas with no stored result" in table.skipped[0]


def test_a_far_cell_with_only_a_format_is_ignored(tmp_path):
    book, sheet = sheet_of([["a", "b"], [1, 5], [7, 3], [4, 4]])
    sheet["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").shape == (3, 2)


def test_a_workbooks_durations_are_seconds(tmp_path):
    cells = [time(1, 7, 28), timedelta(hours=26), timedelta(minutes=5)]
    sheet_of([["n", "Finish"], *zip([4, 1, 7], cells, strict=True)])[0].save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx")["Finish"].tolist() == [4048, 93_600, 300]
