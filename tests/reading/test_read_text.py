"""Text files, as people save them."""

import gzip

import numpy as np
import pandas as pd
import pytest

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading import limits
from kmeans_toolkit.reading.numerals import TEXT
from kmeans_toolkit.reading.table import load_table

NAMES = "town,size,rate\n"
ROWS = "Zürich,1200,1.5\nOslo,35,-2.25\nBern,410,3.5\nGenève,7,0.75\nRome,88,9.5\n"
CLEAN = NAMES + ROWS
EXPECTED = {
    "town": ["Zürich", "Oslo", "Bern", "Genève", "Rome"],
    "size": [1200, 35, 410, 7, 88],
    "rate": [1.5, -2.25, 3.5, 0.75, 9.5],
}


@pytest.fixture
def column(load):
    def column(*cells, sep=";", **options):
        rows = [f'r{row}{sep}"{cell}"' for row, cell in enumerate(cells)]
        return load("\n".join([f"name{sep}x", *rows]), **options).frame["x"]

    return column


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolon": CLEAN.replace(",", ";"),
    "tab": CLEAN.replace(",", "\t"),
    "pipe": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Towns, as surveyed\n\n" + CLEAN,
    "padded title": "Towns,,\n,,\n" + CLEAN,
    "export lines": "Exported,2024-01-01\nRows,5\n" + CLEAN,
    "comments": "# towns, sizes, rates, and more\n" + CLEAN,
    "title over spaces": "Towns of the world that we saw\n" + CLEAN.replace(",", " "),
    "group names": ",measures,\n" + CLEAN,
    "units": NAMES + ",km²,%\n" + ROWS,
    "dashes for units": NAMES + ",-,-\n" + ROWS,
    "totals": CLEAN + "Total,1740,13\n",
    "totals first": NAMES + "Total,1740,13\n" + ROWS,
    "many blank lines": NAMES + "\n" * 300 + ROWS,
    "unlabelled totals": CLEAN + ",1740,13\n",
    "total and mean": CLEAN + "Total,1740,13\nAverage,348,2.6\n",
    "totals and footnote": CLEAN + "Total,1740,\n\nOwn survey\n",
    "footnote": CLEAN + "Source: own survey\n",
    "empty rows": CLEAN.replace("\nBern", "\n\n,,\nBern") + ",,\n",
    "empty columns": "".join(f",{line.replace(',', ',,')}\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows": NAMES + ROWS.replace("\n", ",\n"),
    "padded": CLEAN.replace(",", " ,  "),
    "repeated names": CLEAN.replace("Bern", NAMES + "Bern"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "markdown": "|town|size|rate|\n|---|---|---|\n"
    + "".join(f"| {line.replace(',', ' | ')} |\n" for line in ROWS.splitlines()),
    "code fence": f"```csv\n{CLEAN}```\n",
    "nul padding": CLEAN.replace("Oslo", "Oslo\0"),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_reads_like_the_clean_file(load, form):
    pd.testing.assert_frame_equal(
        load(SAME_AS_CLEAN[form]).frame, pd.DataFrame(EXPECTED).astype({"town": TEXT})
    )


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (ROWS, ["column 1", "column 2", "column 3"], 5),
        ("1,2,3\n2,1,4\n3,5,1\n1,1,2\n", ["column 1", "column 2", "column 3"], 4),
        ("1,5;2,5\n3,5;4,5\n", ["column 1", "column 2"], 2),
        ("a,x\nb,y\na,x\nb,x\n", ["column 1", "column 2"], 4),
        ("5,,\n1.5,2,8\n3.5,4,1\n2.5,7,2\n", ["column 1", "column 2", "column 3"], 4),
        ("?,4\n1.5,2\n3.5,4\n2.5,7\n", ["column 1", "column 2"], 4),
        ("colour,shape\nred,round\nblue,round\n", ["colour", "shape"], 2),
        ("town,2019,2020\n" + ROWS, ["town", "2019", "2020"], 5),
        ("0,1\n.5,.25\n.7,.1\n.2,.9\n", ["0", "1"], 3),
        ("id,1,2,3\n1,2,1,4\n2,5,1,3\n3,1,1,2\n", ["id", "1", "2", "3"], 3),
        ("town,2019,2020,sum\na,1,2,3\nb,4,4,8\nc,3,2,5\n", ["town", "2019", "2020", "sum"], 3),
        ("t,2019,2020,sum\na,1,2,3\nb,4e3,4e3,8e3\nc,3,2,5\n", ["t", "2019", "2020", "sum"], 3),
        ("size,rate\n" + ROWS, ["column 1", "size", "rate"], 5),
        (",size,rate\n" + ROWS, ["column 1", "size", "rate"], 5),
        ("x,x,x (2),\n1,2,3,4\n5,6,7,8\n", ["x", "x (3)", "x (2)", "column 4"], 2),
        ("# x y\n1.5 2\n3 4\n", ["x", "y"], 2),
        ("town      size\nNew York     8\nOslo         1\nSan Jose     2\n", ["town", "size"], 3),
        ("Year,2024\n\nx,y\n1,2\n3,4\n5,1\n7,0\n", ["x", "y"], 4),
        ("Year,2024\nx,y\n1,2\n3,4\n5,1\n7,0\n", ["x", "y"], 4),
        ("rate\n1,5\n2,25\n3\n", ["rate"], 3),
        ("full name\nAnn Lee\nBo Ray\n", ["full name"], 2),
        ("x,y\n1,2\n", ["x", "y"], 1),
        ("tags,n\na;b,1\nc;d,2\ne;f,3\n", ["tags", "n"], 3),
        ("when,note\n1 May 2024,a 1\n2 May 2024,b 2\n3 May 2024,c 3\n", ["when", "note"], 3),
        ("a b\tc d\n1 x\t\n2 y\t3\n4 z\t5\n", ["a b", "c d"], 3),
        (CLEAN + "Total,90,1.25\n", ["town", "size", "rate"], 6),
        (CLEAN + "Paris,,\n", ["town", "size", "rate"], 6),
        (NAMES + "Paris,unknown,unknown\n" + ROWS, ["town", "size", "rate"], 6),
    ],
)
def test_finds_the_names_and_keeps_every_row(load, text, names, rows):
    frame = load(text).frame
    assert (list(frame), len(frame)) == (names, rows)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,23,456"], [1234.5, 12, 123456]),
        (["1.234,5", "1.234", "0,5"], [1234.5, 1234, 0.5]),
        (["0,232", "652,230"], [0.232, 652.23]),
        (["1 234,5", "12\u00a0345", "1'000"], [1234.5, 12345, 1000]),
        (["$5.50", "-$3", "$-2", "($1,000.25)"], [5.5, -3, -2, -1000.25]),
        (["5,50 €", "EUR 3"], [5.5, 3]),
        (["12%", "7.3 %", "(5%)", "1,5%", "1e1%"], [0.12, 0.073, -0.05, 0.015, 0.1]),
        (["$5", " $-   ", "- €"], [5, 0, 0]),
        (["−3", "4-", "(5)", "+6", "1e3"], [-3, -4, -5, 6, 1000]),
        (["39.1 mm", "", "40 mm"], [39.1, np.nan, 40]),
        (["1", "NA", "?", " ", "#DIV/0!", "-", "2"], [1, *[np.nan] * 5, 2]),
        (["1.5", "inf", "-Infinity", "1e999"], [1.5, np.nan, np.nan, np.nan]),
        (["1", "oops", "3"], [1, np.nan, 3]),
        (["1", "refused", "3", "refused", "9"], [1, np.nan, 3, np.nan, 9]),
    ],
)
def test_numbers(column, cells, values):
    np.testing.assert_array_equal(column(*cells).to_numpy(), values)


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "98765"],
        ["NA", "DE", "US"],
        ["None", "Some", "-"],
        ["2", "4", "5more", "5more"],
        ["123456789012345678901", "2"],
        ["0x1F", "0x20"],
        ["2024-01-31", "2024-02-01"],
        ["1st", "2nd", "3rd"],
    ],
)
def test_codes_and_words_stay_as_typed(column, cells):
    assert column(*cells).tolist() == cells


def test_na_among_words_is_missing(column):
    assert column("male", "NA", "female").isna().tolist() == [False, True, False]


def test_long_ids_keep_their_digits(column):
    assert column("9007199254740993", "1")[0] == 9007199254740993
    assert column("9007199254740993", "", "1")[0] == "9007199254740993"


def test_other_columns_settle_the_decimal_mark(load):
    assert load("a;b\n1,234;0,5\n2,500;1\n").frame["a"].tolist() == [1.234, 2.5]
    assert load("a;b\n1,234;0.5\n2,500;1\n").frame["a"].tolist() == [1234, 2500]
    assert load("a;b\n1.234;0,5\n2.500;1\n").frame["a"].tolist() == [1234, 2500]


def test_an_ambiguous_mark_needs_the_option(column):
    for cells in (["1,234", "2,500"], ["1.234", "250"]):
        with pytest.raises(InputError, match=r"column 'x', '1.234'.*decimal option"):
            column(*cells)
    assert column("1,234", "2,500", decimal=",").tolist() == [1.234, 2.5]
    assert column("1,234", "2,500", decimal=".").tolist() == [1234, 2500]
    assert column("1,234", "2,500", sep=",").tolist() == [1234, 2500]


def test_stray_words_are_counted_and_given_back_but_never_quoted(load):
    table = load("Secret title\n" + CLEAN.replace("410", "secret"))
    assert table.frame["size"].isna().sum() == 1
    assert table.as_given()["size"].tolist() == ["1200", "35", "secret", "7", "88"]
    assert "Column 'size' has 1 cell with no finite number, read as missing." in table.notes
    assert "secret" not in " ".join(table.notes).lower()


def test_options_overrule(load):
    assert len(load(CLEAN, header="none").frame) == 6
    assert list(load("a,b\n\n7,3\n1,2\n", header=3).frame) == ["7", "3"]
    assert load("a:b\n1:2\n", sep=":").frame.to_dict("list") == {"a": [1], "b": [2]}
    assert "город" in load("город,n\nОмск,1\n".encode("cp1251"), encoding="cp1251").frame


@pytest.mark.parametrize("before", [2, 500])
@pytest.mark.parametrize(
    ("line", "message"), [("x,1,2,3", "has 4 cells"), ('x,1,"2', "opens a quote")]
)
def test_a_broken_line_is_named(load, before, line, message):
    with pytest.raises(InputError, match=f"Line {before + 2} {message}"):
        load(NAMES + "a,1,2\n" * before + f"{line}\n" + "b,3,4\n" * 5)


@pytest.mark.parametrize(
    ("line", "row"),
    [
        ('"two\nlines",5,6', ["two\nlines", 5, 6]),
        ('x, "5", 6', ["x", 5, 6]),
        ("\nx,5,6,", ["x", 5, 6]),
        ("x,$5,6", ["x", 5, 6]),
    ],
)
def test_rules_hold_far_down_a_file(load, line, row):
    frame = load(NAMES + "a,1,2\n" * 500 + f"{line}\nb,3,4\n").frame
    assert (len(frame), frame.iloc[500].tolist()) == (502, row)


def test_short_rows_are_filled_and_noted(load):
    table = load(CLEAN.replace(",3.5", ""))
    assert table.frame["rate"].isna().tolist() == [False, False, True, False, False]
    assert "starting on line 4" in table.notes[-1]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (NAMES, {}, "no rows"),
        ("x y z\n1 2 3\n4 5\n6 7 8\n", {}, "Line 3 has 2 cells"),
        (CLEAN.encode("utf-16-le"), {}, "encoding option"),
        (CLEAN, {"encoding": "ascii"}, "'ascii'"),
        (CLEAN, {"encoding": "klingon"}, "'klingon'"),
        (CLEAN, {"sep": "::"}, "sep cannot be"),
        (CLEAN, {"header": 40}, "header is 40"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], {}, "gzip"),
    ],
)
def test_refusals(load, content, options, message):
    with pytest.raises(InputError, match=message):
        load(content, **options)


@pytest.mark.parametrize(
    ("limit", "value"), [("ROWS", 300), ("COLUMNS", 2), ("CELLS", 900), ("BYTES", 1000)]
)
def test_limits(load, monkeypatch, limit, value):
    monkeypatch.setattr(limits, f"MAX_{limit}", value)
    with pytest.raises(InputError, match=f"limit (is|of) {value:,}"):
        load(gzip.compress((NAMES + ROWS * 100).encode()))


def test_name_and_fingerprint(load):
    table = load(CLEAN)
    assert table.name == "data.csv"
    assert table.fingerprint == load(CLEAN).fingerprint != load(CLEAN + "a,1,2").fingerprint


def test_the_frame_can_be_edited(load):
    frame = load(CLEAN).frame
    frame.loc[0, ["size", "rate"]] = 0
    assert frame.iloc[0].tolist() == ["Zürich", 0, 0]


def test_prose_of_several_lines_is_one_cell(tmp_path):
    (tmp_path / "notes.csv").write_text('text,team\n"Hello, all\nbye",a\nfine,b\n')
    assert load_table(tmp_path / "notes.csv").frame["text"].tolist() == ["Hello, all\nbye", "fine"]


@pytest.mark.parametrize("ending", [",{price},,,", ",{price}", ",,,,"])
@pytest.mark.parametrize("long_name", [100, 119])
def test_sparse_last_rows_are_data(load, ending, long_name):
    names = ["Red garden hose with reel" if n == long_name else f"Item {n}" for n in range(120)]
    rows = [
        name + (f",{n % 9}.5,{n % 7},{n % 5},{n % 3}" if n < 100 else ending.format(price=n % 9))
        for n, name in enumerate(names)
    ]
    table = load("\n".join(["name,price,a,b,c", *rows]))
    assert (table.frame["name"].tolist(), table.skipped) == (names, ())


@pytest.mark.parametrize(
    "notes",
    [
        "Source: own survey,,\nAll figures rounded,,\n",
        ",,\nOwn survey,,\n",
        "Figures are from the town survey\n",
        "* provisional,,\n",
        "(5 rows)\n",
    ],
)
def test_footnotes_are_no_rows(load, notes):
    table = load(CLEAN + notes)
    assert table.frame.to_dict("list") == EXPECTED
    assert "of notes below the table" in table.skipped[0]


@pytest.mark.parametrize("first", ["unknown,unknown", "n/k,tbd", "offen,fehlt", "-,-"])
def test_words_in_the_first_row_are_not_units(load, first):
    table = load(f"age,pay\n{first}\n" + "30,5\n41,7\n52,6\n" * 4)
    assert (list(table.frame), len(table.frame), table.skipped) == (["age", "pay"], 13, ())


def test_skipped_lines_are_counted_and_never_quoted(load):
    text = f"Secret\n{NAMES},km²,%\n{ROWS},,\n{NAMES}{ROWS}Total,3480,26\nNote: secret\n* secret\n"
    table = load(text)
    assert table.skipped == (
        "Skipped 1 line above the table (line 1).",
        "Skipped 1 line of units (line 3).",
        "Skipped 1 repeat of the column names (line 10).",
        "Skipped 2 lines of notes below the table (lines 17 to 18).",
        "Skipped 1 row of totals (line 16).",
    )
    assert {*table.skipped, "Skipped 1 empty row."} <= set(table.notes)


@pytest.mark.parametrize(
    ("first", "other"),
    [
        ("Ann Lee,ann@example.org,refused", "Bo {n},bo{n}@example.org,{n}"),
        ("Ann Lee,ann@example.org,geheim,offen", "Bo {n},bo{n}@example.org,{n},7.5"),
        ("Ann Lee,ann@example.org,red", "Bo {n},bo{n}@example.org,blue{n}"),
        ("Ann Lee,1990-04-01,geheim", "Bo {n},19{n}-01-01,{n}"),
        ("Ann Lee,refused", "Bo {n},{n}"),
        ("Ann Lee,geheim", "Bo Li,{n}"),
        ("Ann Lee,geheim,,", "Bo Li,{n},2.5,{few}"),
        ("Ann Lee,geheim,99", "Bo Li,{n},{n}"),
        ("Customer 1,Absent", "Customer {n},{n}"),
        ("Ann Lee,geheim,geheim,35", "Bo {n},{n},7.5,{n}"),
        ("Ann Lee,room 1,geheim", "Bo {n},room {few},{n}"),
    ],
)
def test_a_person_is_never_the_header(load, first, other):
    rows = [other.format(n=n, few=n % 3) for n in range(20, 50)]
    frame = load("\n".join([first, *rows])).frame
    assert len(frame) == 31
    assert all(name.startswith("column ") for name in frame)


@pytest.mark.parametrize(
    "names", ["Sales Rep,Goals", "Full Name,goals", "Sales Rep,income", "Sales Rep,q1", "rep,goals"]
)
def test_headings_that_look_like_a_name_stay_the_header(load, names):
    frame = load("\n".join([names, *(f"Bo Li,{n}" for n in range(20, 50))])).frame
    assert list(frame) == names.split(",")


def test_a_first_row_of_words_does_not_displace_the_header(load):
    frame = load("town,2019,2020\nParis,unknown,unknown\n" + ROWS).frame
    assert (list(frame), len(frame)) == (["town", "2019", "2020"], 6)


@pytest.mark.parametrize("sep", ",;\t")
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("host", ["192.168.100.200", "172.116.254.101", "110.200.100.100"]),
        ("version", ["1.234.567", "2.100.300", "3.101.200"]),
        ("version", ['"1,2"', '"2,1"', '"3,4"']),
        ("picks", ['"1,2"', '"2,4"', '"1,2,3"']),
    ],
)
def test_punctuation_in_one_column_is_no_decimal_mark_for_another(load, sep, name, cells):
    rows = [f"{cell}{sep}{x}" for cell, x in zip(cells, ["2.137", "1.250", "3.001"], strict=True)]
    frame = load("\n".join([f"{name}{sep}x", *rows])).frame
    assert frame["x"].tolist() == [2.137, 1.25, 3.001]
    assert name != "host" or frame[name].tolist() == cells


def test_between_commas_a_point_is_not_overruled(load):
    assert load("a,x\n1.234.567,2.137\n2.345.678,1.250\n").frame["x"].tolist() == [2.137, 1.25]
    with pytest.raises(InputError, match="decimal option"):
        load('a,x\n"1,2",2.137\n"2,4",1.250\n')


def test_the_separator_and_the_mark_are_recorded(load):
    table = load(SAME_AS_CLEAN["decimal commas"])
    assert (table.separator, table.decimal, table.decimal_given) == (";", ",", False)
    table = load(SAME_AS_CLEAN["spaces"], decimal=".")
    assert (table.separator, table.decimal, table.decimal_given) == (",", ".", True)
