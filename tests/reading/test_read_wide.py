"""The short cut for files of many columns gives what the full rules give."""

import csv

import numpy as np
import pandas as pd
import pytest

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading import wide
from kmeans_toolkit.reading.table import load_table
from kmeans_toolkit.reading.writing import write_table


@pytest.fixture(autouse=True)
def narrow_edges(monkeypatch):
    monkeypatch.setattr(wide, "_EDGE", 3)


def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(5, 9, (12, 10)).round(2)).add_prefix("gene ")
    frame["gene 4"] = rng.integers(-5, 90, 12)
    frame.loc[3, "gene 5"] = np.nan
    return frame.assign(kind=rng.choice(["a", "b"], 12)).rename(index="sample {}".format)


def outcome(path, monkeypatch, least_columns):
    monkeypatch.setattr(wide, "LEAST_COLUMNS", least_columns)
    try:
        found = load_table(path)
    except InputError as error:
        return str(error)
    added = {"kind": pd.Series(np.arange(len(found.frame)) / 2)}  # its name clashes
    written = []
    for name in ("out.csv", "out.tsv"):
        write_table(found, added, path.with_name(name))
        written.append(path.with_name(name).read_bytes())
    frames = found.frame.to_csv(), found.as_given().to_csv()
    return found.notes, frames, list(found.frame.dtypes), written


@pytest.mark.parametrize(
    "options",
    [{}, {"sep": "\t"}, {"header": False}, {"lineterminator": "\r\n", "encoding": "utf-8-sig"}],
)
def test_a_plain_file_takes_the_short_cut(tmp_path, monkeypatch, options):
    table().to_csv(path := tmp_path / "t.csv", **options)
    assert outcome(path, monkeypatch, 10**9) == outcome(path, monkeypatch, 8)
    assert wide.read_wide(path)


def test_quoted_names_take_the_short_cut(tmp_path, monkeypatch):
    table().fillna(0).to_csv(path := tmp_path / "t.csv", quoting=csv.QUOTE_NONNUMERIC)
    assert outcome(path, monkeypatch, 10**9) == outcome(path, monkeypatch, 8)
    assert wide.read_wide(path)


@pytest.mark.parametrize("place", [(0, 5), (6, 5), (12, 0)])
@pytest.mark.parametrize(
    "cell",
    [
        "",
        "NA",
        "-",
        "inf",
        "007",
        '"1,5"',
        "1,5",
        "x",
        " 4",
        "5%",
        "1e3",
        "9" * 17,
        '"',
        "=A1",
        "+5",
    ],
)
def test_a_surprise_changes_nothing(tmp_path, monkeypatch, place, cell):
    rows = [line.split(",") for line in table().to_csv().splitlines()]
    rows[place[0]][place[1]] = cell
    (path := tmp_path / "t.csv").write_text("\n".join(map(",".join, rows)))
    assert outcome(path, monkeypatch, 10**9) == outcome(path, monkeypatch, 8)
