"""Measures written as text are numbers, and codes that look like them are not."""

import numpy as np
import pandas as pd
import pytest

from kmeans_toolkit.options import Options
from kmeans_toolkit.reading import measures
from kmeans_toolkit.reading.table import load_table, read_table
from kmeans_toolkit.reading.writing import write_table

NAN = np.nan


def file_of(cells, name="x"):
    return pd.DataFrame({"row": [f"r{n}" for n in range(len(cells))], name: cells}).to_csv(
        index=False
    )


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["1:07:28", "59:30", "DNF", "0:00:07.5"], [4048, 3570, NAN, 7.5], "seconds"),
        (["23:10", "31:02", "19:59"], [1390, 1862, 1199], "seconds"),
        (["3:45", "4:02", "-0:30"], [225, 242, -30], "seconds"),
        (["12:45.3", "13:02,5"], [765.3, 782.5], "seconds"),
        (["0 days 06:00:00", "2 days 12:00:00"], [0.25, 2.5], "days"),
        (["1 day", "2 days", "30 days"], [1, 2, 30], "days"),
        (["1h 23m", "45m", "2h"], [83, 45, 120], "minutes"),
        (["1 hr 5 mins", "45 mins", "1h30"], [65, 45, 90], "minutes"),
        (["< 1 year", "10+ years", "3 years"], [0.5, 10, 3], "years"),
        (["5' 11\"", "6'", "5'4", "5′10″", "5'9''", '72"'], [71, 72, 64, 70, 69, 72], "inches"),
        (["5 ft 11 in", "6 ft", "5ft 2in"], [71, 72, 62], "inches"),
        (["155 lbs.", "160lbs", "1 lb", "170"], [155, 160, 1, 170], "lb"),
        (["11 st 4 lb", "12 st 0 lb"], [158, 168], "lb"),
        (["1,5 kg", "500 g", "2 kg"], [1.5, 0.5, 2], "kg"),
        (["1,234.5 km", "1,500 km"], [1234.5, 1500], "km"),
        (["1500cc", "998 CC"], [1500, 998], "cc"),
        (["21.5°C", "-3 °C"], [21.5, -3], "°c"),
        (["$12/hr", "$9.50/hr"], [12, 9.5], "/hr"),
        (["€1.1M", "€500K", "€0", "€2bn"], [1_100_000, 500_000, 0, 2e9], ""),
        (["$1.2B", "$3 million", "-$40k", "£2m"], [1.2e9, 3e6, -40_000, 2e6], ""),
        (["1,5 Mio. €", "300 Tsd. €"], [1.5e6, 300_000], ""),
        (["1.2K", "850", "3M"], [1200, 850, 3e6], ""),
        (["12.3 p", "4.5", ":", ": c", "7 bep", "8.1 d"], [12.3, 4.5, NAN, NAN, 7, 8.1], ""),
        (["12,3 e", "4,5 s"], [12.3, 4.5], ""),
        (["12.3*", "4.5 (p)", "7.1r", "8 [e]", "[x]"], [12.3, 4.5, 7.1, 8, NAN], ""),
        (["<0.01", "0.3", "< 0.05", ">10", "<LOD"], [0.005, 0.3, 0.025, 10, 0], ""),
        (["<0,5 mg/l", "2,5 mg/l"], [0.25, 2.5], "mg/l"),
        (["<1%", "20%"], [0.005, 0.2], ""),
        (["0", "1", "3+", "3+"], [0, 1, 3, 3], ""),
        (["1", ".a", ".b", ".m", "5", "."], [1, NAN, NAN, NAN, 5, NAN], None),
        (["30", "41", "52", "6 months", "27"], [30, 41, 52, NAN, 27], None),
    ],
)
def test_a_measure_is_a_number_and_comes_back_as_typed(load, cells, values, unit):
    table = load(file_of(cells))
    np.testing.assert_array_equal(table.frame["x"], values)
    assert table.units.get("x") == unit
    assert table.as_given()["x"].tolist() == cells
    np.testing.assert_array_equal(read_table(pd.DataFrame({"x": cells}))["x"], values)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Time", ["09:30:00", "14:02:11", "18:45:00"]),
        ("Time", ["00:00:00", "00:10:00", "00:20:00", "00:30:00"]),
        ("Start time", ["01:30", "02:45", "05:10"]),
        ("income", ["<=50K", ">50K", "<=50K"]),
        ("age", ["<18", "18-25", "26-40", "65+"]),
        ("age", ["20s", "30s", "40s"]),
        ("seat", ["12B", "3A", "14K", "7C", "9B", "21K", "2B"]),
        ("screen", ["4K", "8K", "4K"]),
        ("score", ["6-2", "7-5", "6-4"]),
        ("rating", ["1 Poor", "2 Fair", "3 Good"]),
        ("rating", ["1 - Not at all", "2", "3", "4", "5 - Very much"]),
        ("street", ["12 High St", "3 Mill Rd"]),
        ("size", ["2 kg", "3 km", "4 days", "5 ml"]),
        ("tags", ["[1, 2]", "[3]", "[4, 5, 6]"]),
    ],
)
def test_classes_codes_and_times_of_day_stay_text(load, name, cells):
    assert load(file_of(cells, name)).frame[name].tolist() == cells


def test_a_name_settles_what_the_cells_cannot(load):
    assert load(file_of(["6-2", "5-11"], "Ht")).frame["Ht"].tolist() == [74, 71]
    assert load(file_of(["7:30:00", "8:15:00"], "Sleep")).frame["Sleep"].tolist() == [27000, 29700]


@pytest.mark.parametrize("features", ["x", "x*", "row,x"])
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["09:30:00", "14:00:00"], [34200, 50400]),
        (["007", "012"], [7, 12]),
        (["4K", "8K"], [4000, 8000]),
        (["1", "2", "3", "4", "lost", "gone", "wet"], [1, 2, 3, 4, NAN, NAN, NAN]),
    ],
)
def test_a_feature_is_a_number_wherever_it_can_be(load, features, cells, values):
    assert load(file_of(cells)).frame["x"].tolist() == cells
    table = load(file_of(cells), features=features)
    np.testing.assert_array_equal(table.frame["x"], values)
    assert table.frame["row"][0] == "r0"
    assert table.as_given()["x"].tolist() == cells


@pytest.mark.parametrize("end", ["5 - Very much", "5 Excellent", "Very much (5)", "I love it!+5"])
def test_a_scales_labelled_end_is_never_a_blank(load, end):
    cells = [*"234" * 10, end]
    for options in ({}, {"features": "x"}):
        assert load(file_of(cells), **options).frame["x"].tolist() == cells


def test_a_feature_that_is_named_a_category_stays_text(load):
    assert load(file_of(["007", "012"]), features="x", categories="x").frame["x"][0] == "007"


@pytest.mark.parametrize(
    "cells",
    [
        ["23:10", "31:02", "19:59"],
        ["1h 23m", "45m", "2h"],
        ["500 g", "1.5 kg", "2 kg"],
        ["5 ft 11 in", "6 ft", "5 ft 2 in"],
        ["1.2K", "850", "3M"],
        ["<0.01", "0.3", "12.5 d"],
    ],
)
def test_each_row_alone_gives_the_number_that_it_gave_in_its_table(load, cells):
    whole = load(file_of(cells))
    alone = [load(file_of([cell])).read_as(whole.units).frame["x"][0] for cell in cells]
    assert alone == whole.frame["x"].tolist()


def test_a_time_that_goes_with_a_duration_is_one(load):
    rows = [
        f"1:{10 + n}:0{n % 2},{7 + n // 4}:{n + 10}:30,{8 + n * 7 % 11}:15:00" for n in range(12)
    ]
    assert load("\n".join(["Swim,Bike,Time", *rows])).units == {
        "Swim": "seconds",
        "Bike": "seconds",
    }


def test_a_known_category_is_no_measure(load):
    table = load(file_of(["0", "3+", "1"])).read_as({}, ["x"])
    assert (table.frame["x"].tolist(), table.units) == (["0", "3+", "1"], {})


VECTORS = np.random.default_rng(0).normal(size=(6, 30)).round(3)
LISTS = {
    "json": lambda row: str(row.tolist()),
    "numpy": str,  # spaces, over several lines
    "postgres": lambda row: "{" + ",".join(map(str, row)) + "}",
    "list": np.ndarray.tolist,
    "array": np.array,
}


@pytest.mark.parametrize("form", LISTS)
@pytest.mark.parametrize("suffix", ["", "csv", "parquet", "jsonl"])
def test_lists_of_one_length_are_an_embedding(tmp_path, form, suffix):
    source = pd.DataFrame({"v": [*map(LISTS[form], VECTORS), None], "n": [3, 1, 4, 1, 5, 9, 2]})
    if suffix:
        path = tmp_path / f"a.{suffix}"
        {
            "csv": lambda: source.to_csv(path, index=False),
            "parquet": lambda: source.to_parquet(path),
            "jsonl": lambda: source.to_json(path, orient="records", lines=True),
        }[suffix]()
    table = load_table(path if suffix else source)
    parts = table.embeddings["v"]
    np.testing.assert_array_equal(table.frame[list(parts)], [*VECTORS, [NAN] * 30])
    for options in ({}, {"features": "v"}):
        assert table.with_own_label(Options(**options)).features == parts
    assert table.with_own_label(Options(exclude="v")).features is None
    for out in ("out.csv", "out.parquet", "out.xlsx", "out.json"):
        write_table(table, {"cluster": pd.Series(range(7))}, tmp_path / out)
        again = load_table(tmp_path / out)
        assert again.source_columns == ["v", "n", "cluster"]
        np.testing.assert_array_equal(again.frame[list(parts)][:6], VECTORS)


@pytest.mark.parametrize("sep", ";\t")
def test_the_commas_of_a_list_separate_no_cells(load, sep):
    frame = pd.DataFrame({"n": range(6), "v": VECTORS.tolist()})
    assert load(frame.to_csv(sep=sep, index=False)).source_columns == ["n", "v"]


@pytest.mark.parametrize(("length", "is_default"), [(7, False), (8, True)])
def test_a_short_list_is_one_fact_among_others(length, is_default):
    table = load_table(pd.DataFrame({"v": VECTORS[:, :length].tolist(), "v_1": range(6)}))
    assert table.frame.shape == (6, length + 1)
    assert bool(table.with_own_label(Options()).features) == is_default


@pytest.mark.parametrize(("stray", "value"), [("refused", None), ("<0.5", 0.25)])
def test_a_long_column_is_not_parsed_cell_by_cell_for_one_word(stray, value, monkeypatch):
    parse, seen = measures._parse, []
    monkeypatch.setattr(measures, "_parse", lambda *cell: seen.append(cell) or parse(*cell))
    cells = [stray, *(f"{number}.5" for number in range(5_000))]
    read = read_table(pd.DataFrame({"level": cells}))["level"]
    assert read[1:].tolist() == [number + 0.5 for number in range(5_000)]
    assert read[0] == value if value else pd.isna(read[0])
    assert len(seen) < 500
