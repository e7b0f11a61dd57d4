"""Small files that unpack to vast tables, and folders that hold deleted rows, are refused."""

import gzip
import json
import struct
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading import files, formats, limits, workbooks
from kmeans_toolkit.reading.table import read_table

LIMIT = 1_000_000


@pytest.fixture
def low_limit(monkeypatch):
    for module in (limits, formats, workbooks):
        monkeypatch.setattr(module, "MAX_BYTES", LIMIT)


def repeated(value, kind=None):
    return pa.DictionaryArray.from_arrays(np.zeros(2_000, "int32"), pa.array([value], kind))


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (repeated("x" * 1_000), {}),
        (repeated(b"x" * 1_000, pa.binary(1_000)), {}),
        (pa.ListArray.from_arrays([0, 2_000], repeated("x" * 1_000)), {}),
        (pa.StructArray.from_arrays([repeated("x" * 1_000)], ["b"]), {}),
        (pa.array([[0] * 200_000]), {}),
        (
            pa.array(["x" * 1_000] * 2_000),
            {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"},
        ),
    ],
)
def test_parquet_is_measured_as_it_would_unpack(tmp_path, low_limit, cells, options):
    path = tmp_path / "a.parquet"
    pyarrow.parquet.write_table(pa.table({"a": cells}), path, store_schema=False, **options)
    with pytest.raises(InputError, match=f"limit of {LIMIT:,} bytes"):
        read_table(path)


def test_one_long_text_in_parquet_is_within_the_limit(tmp_path, low_limit):
    texts = ["x" * 10_000, *"ab" * 1_000]
    table = pa.table({"a": texts, "b": [[text] for text in texts]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet")["a"].tolist() == texts


def test_a_workbooks_shared_text_counts_for_each_cell(tmp_path, low_limit):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as book:
        book.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 1_000}</t></si></sst>")
        book.writestr("xl/worksheets/sheet1.xml", '<c r="A1" t="s"><v>0</v></c>' * 2_000)
    with pytest.raises(InputError, match=f"limit of {LIMIT:,} bytes"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize("stated", [b"A1:ZZ90000", b"A1:B3"])
def test_a_far_value_is_refused_before_its_range_is_held(tmp_path, stated):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for sheet in (book.add_worksheet("near"), book.add_worksheet("far")):
            sheet.write_column("A1", ["x", 1, 5, 2])
        sheet.write("ZZ90000", 1)
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as old,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new,
    ):
        for member in old.namelist():
            new.writestr(member, old.read(member).replace(b"A1:ZZ90000", stated))
    assert read_table(tmp_path / "b.xlsx")["x"].tolist() == [1, 5, 2]
    with pytest.raises(InputError, match="'far' has 5 values, but reaches to row 90,000"):
        read_table(tmp_path / "b.xlsx", sheet="far")


def test_a_file_that_crashes_its_library_is_refused(tmp_path):
    labels = {"a": {1: "yes"}}
    pyreadstat.write_sav(
        pd.DataFrame({"a": [1.0]}), path := tmp_path / "a.sav", variable_value_labels=labels
    )
    labelled = struct.pack("<3i", 4, 1, 1)  # the record that lists the labels' one variable
    path.write_bytes(path.read_bytes().replace(labelled, struct.pack("<3i", 4, 1, 2**30)))
    with pytest.raises(InputError, match="cannot be read as an SPSS file"):
        read_table(path)


def test_a_gzip_file_that_is_measured_first_comes_whole(monkeypatch):
    monkeypatch.setattr(files, "UNCHECKED_BYTES", 2**22)
    content = b"1,2\n" * 2**21 + b"3,4\n"
    assert files.gunzip(gzip.compress(content, 1)) == content


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([json.dumps({"a": {n: 1}}) for n in range(3_000)], "cells for each value"),
        ([json.dumps({"a": dict.fromkeys(range(80_000), 1)})], "80,000 columns"),
        ([json.dumps({"a" * 1_001: {"b": 1}})], "1,000 characters"),
        (["," * 3_000, *["1,2"] * 3_000], "cells for each value"),
    ],
)
def test_few_values_make_no_vast_table(tmp_path, lines, message):
    (tmp_path / "a.txt").write_text("\n".join(lines))
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "a.txt")


@pytest.mark.parametrize("inside", [".", "data/year=2024"])
@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Iceberg", "metadata/v1.metadata.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
    ],
)
def test_a_table_with_a_log_is_refused_by_name(tmp_path, kind, log, inside):
    (tmp_path / "data/year=2024").mkdir(parents=True)
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).touch()
    with pytest.raises(InputError, match=f"{kind} format.*Export"):
        read_table(tmp_path / inside)
