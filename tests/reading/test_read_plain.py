"""The short cut for long, plain files gives what the full rules give."""

import numpy as np
import pandas as pd
import pytest

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading import plain
from kmeans_toolkit.reading.numerals import TEXT
from kmeans_toolkit.reading.table import load_table

ROWS = 400
CELLS = ["", " ", "NA", "-", "inf", "1e999", "nan", "oops", "007", "1,5", '"2.5"', '"', "é", "True"]
CELLS += ["x\0y"]
CELLS += ["Total", "3", " 4.5 ", "+1.5", "1.234", "1_0", "0x10", "1.5e3", "1d3", "5%", ".", "1.5\r"]


def table(rng, sep, ending):
    frame = pd.DataFrame(rng.normal(50, 9, (ROWS, 4)).round(2), columns=list("abcd"))
    frame.insert(0, "town", rng.choice(["Oslo", "Rome"], ROWS))
    frame.insert(5 if ending == "count" else 1, "count", rng.integers(100, size=ROWS))
    return frame, [line.split(sep) for line in frame.to_csv(sep=sep, index=False).splitlines()]


def outcome(path, monkeypatch, least_bytes):
    monkeypatch.setattr(plain, "LEAST_BYTES", least_bytes)
    try:
        found = load_table(path)
    except InputError as error:
        return str(error)
    notes = [note for note in found.notes if "empty row" not in note]
    return notes, found.frame.to_csv(), found.as_given().to_csv(), list(found.frame.dtypes)


@pytest.mark.parametrize("sep", ",;\t")
def test_a_plain_file_takes_the_short_cut(sep, tmp_path, monkeypatch):
    frame, _ = table(np.random.default_rng(0), sep, "d")
    frame.loc[300, "b"] = np.nan
    frame.to_csv(path := tmp_path / "t.csv", sep=sep, index=False, encoding="utf-8-sig")
    assert outcome(path, monkeypatch, 10**9) == outcome(path, monkeypatch, 0)
    assert plain.read_plain(path)
    read = load_table(path).frame
    pd.testing.assert_frame_equal(read, frame.astype({"town": TEXT}))
    read.loc[0, "a"] = 1  # the frame is the caller's to change


@pytest.mark.parametrize("seed", range(150))
def test_a_surprise_past_the_first_lines_changes_nothing(seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    sep = rng.choice(list(",;\t"))
    frame, rows = table(rng, sep, rng.choice(["count", "d"]))
    at, label = rng.choice([1, 300, ROWS + 1]), rng.choice(["Total", "", "Average", "Oslo"])
    summary = frame.iloc[:, 1:].agg(rng.choice(["sum", "mean"])).round(2)
    surprises = [rows[0], [], [""] * 6, rows[1][:4], [*rows[1], "9"], ["Source: a survey"]]
    if seed % 3 == 0:
        rows.insert(at, surprises[rng.integers(len(surprises))])
    elif seed % 6 == 1:
        rows.insert(at, [label, *map(str, summary)])
    else:
        rows[at - (at > 1)][rng.integers(6)] = rng.choice(CELLS)
    text = rng.choice(["\n", "\r\n"]).join(map(sep.join, rows))
    (path := tmp_path / "t.csv").write_bytes(text.encode(rng.choice(["utf-8", "cp1252"])))
    assert outcome(path, monkeypatch, 10**9) == outcome(path, monkeypatch, 0)
