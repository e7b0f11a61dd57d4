"""Headers of several rows, years as names, tick boxes and subtotals."""

import numpy as np
import pandas as pd
import pytest

from kmeans_toolkit.reading.numerals import TEXT
from kmeans_toolkit.reading.table import load_table
from kmeans_toolkit.reading.writing import write_table

RNG = np.random.default_rng(0)
VALUES = RNG.integers(10, 900, (40, 4))
NUMBERED = [f"C{n}," + ",".join(map(str, row)) for n, row in enumerate(VALUES)]
SHOPS = [
    f"{9000 + n},{'Yes' if n % 3 else 'No'},{'Shop A' * (n % 2)},{'Shop B' * (n % 5 < 2)},"
    f"{n % 5 + 1},{n % 4 + 1}"
    for n in range(40)
]
WORDS = [
    f"R_{4000 + n}x,{['Agree', 'Disagree'][n % 2]},{['Agree', 'Neutral'][n % 3 > 0]}"
    for n in range(40)
]
IMPORT = ",".join(['"{""ImportId"":""QID""}"'] * 5)
CODES = ["id", "Q1", "Q2", "Q3", "Q4"]
LABELS = "Response ID,How old are you?,What do you earn?,How far is it?,How long?"
MONKEY = "Respondent ID,Online?,Used?,,Rate,\n,Response,Shop A,Shop B,Price,Range"
HEADERS = {
    "qualtrics": (f"{','.join(CODES)}\n{LABELS}\n{IMPORT}", NUMBERED, CODES),
    "codes above labels": (f"{','.join(CODES)}\n{LABELS}", NUMBERED, CODES),
    "labels above codes": (f"{LABELS}\n{','.join(CODES)}", NUMBERED, CODES),
    "below a title": (f"Survey,,,,\n{','.join(CODES)}\nname,age,pay,km,span", NUMBERED, CODES),
    "qualtrics in words": (
        "id,Q1,Q2\nResponse ID,Is it cheap?,Is it good?\n" + ",".join(IMPORT.split(",")[:3]),
        WORDS,
        CODES[:3],
    ),
    "questions in words": ("id,Q1,Q2\nResponse ID,Is it cheap?,Is it good?", WORDS, CODES[:3]),
    "surveymonkey": (
        MONKEY,
        SHOPS,
        ["Respondent ID", "Online?", "Used? Shop A", "Used? Shop B", "Rate Price", "Rate Range"],
    ),
    "surveymonkey, no groups": (
        "ID,Cheap?,Good?\n,Response,Response",
        WORDS,
        ["ID", "Cheap?", "Good?"],
    ),
    "surveymonkey in words": ("ID,Rate,\n,Price,Range", WORDS, ["ID", "Rate Price", "Rate Range"]),
    "pandas": (
        ",a,a,b,b\n,min,max,min,max\nid,,,,",
        NUMBERED,
        ["id", "a min", "a max", "b min", "b max"],
    ),
    "pandas, flat index": (
        "id,a,a,b,b\n,min,max,min,max",
        NUMBERED,
        ["id", "a min", "a max", "b min", "b max"],
    ),
    "pandas, no index name": (
        ",a,a,b,b\n,min,max,min,max",
        NUMBERED,
        ["column 1", "a min", "a max", "b min", "b max"],
    ),
    "pandas, one statistic": (
        ",a,b,c,d\n,sum,sum,sum,sum\nid,,,,",
        NUMBERED,
        ["id", "a sum", "b sum", "c sum", "d sum"],
    ),
    "pivot by month": (
        ",a,a,b,b\nmonth,1,2,1,2\nid,,,,",
        NUMBERED,
        ["id", "a 1", "a 2", "b 1", "b 2"],
    ),
    "pandas, three levels": (
        ",a,a,a,a\nkind,x,x,y,y\nyear,2023,2024,2023,2024\nid,,,,",
        NUMBERED,
        ["id", "a x 2023", "a x 2024", "a y 2023", "a y 2024"],
    ),
    "groups above": (
        ",Men,,Women,\nid,young,old,young,old",
        NUMBERED,
        ["id", "Men young", "Men old", "Women young", "Women old"],
    ),
    "years above": (
        ",2023,,2024,\nid,in,out,in,out",
        NUMBERED,
        ["id", "2023 in", "2023 out", "2024 in", "2024 out"],
    ),
    "years below": (
        "id,a,,b,\n,2023,2024,2023,2024",
        NUMBERED,
        ["id", "a 2023", "a 2024", "b 2023", "b 2024"],
    ),
}


@pytest.mark.parametrize("end", ["\n", ",\n"])
@pytest.mark.parametrize("form", HEADERS)
def test_a_header_of_several_rows_gives_one_name_and_no_row(load, form, end):
    header, rows, names = HEADERS[form]
    table = load("\n".join([header, *rows, ""]).replace("\n", end))
    assert (list(table.frame), len(table.frame)) == (names, 40)
    assert table.as_given().shape == table.frame.shape


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("form", HEADERS)
def test_a_few_rows_under_such_a_header_have_the_same_names(load, form, count):
    header, rows, names = HEADERS[form]
    frame = load("\n".join([header, *rows[1 : count + 1]])).frame
    assert (list(frame), len(frame)) == (names, count)


@pytest.mark.parametrize("form", ["qualtrics", "codes above labels", "labels above codes"])
def test_the_question_is_kept(load, form):
    assert load("\n".join([HEADERS[form][0], *NUMBERED])).questions["Q2"] == "What do you earn?"


@pytest.mark.parametrize(
    "first", ["C99,refused,unknown,declined,no answer", "C99,,,,", "C99,old,rich,far,12"]
)
def test_an_odd_first_row_is_data(load, first):
    assert len(load("\n".join([",".join(CODES), first, *NUMBERED])).frame) == 41


@pytest.mark.parametrize("size", [1, 2_000, 1e7])
@pytest.mark.parametrize(
    "years", [range(2012, 2020), (2020, 2015, 2010), (2023, 2024), (1990, 2000, 2005, 2023)]
)
def test_years_are_a_header_above_values_of_any_size(load, size, years):
    rng = np.random.default_rng(1)
    values = (size * rng.lognormal(0, 1, (40, 1)) * (1 + np.arange(len(years)) / 50)).round()
    frame = pd.DataFrame(values, columns=list(map(str, years))).astype(int)
    frame.insert(0, "country", pd.array([f"Land {n}" for n in range(40)], TEXT))
    pd.testing.assert_frame_equal(load(frame.to_csv(index=False)).frame, frame)


def test_rows_of_years_are_data(load):
    rows = [f"King {n},{1800 + 3 * n},{1850 + 4 * n}" for n in range(30)]
    assert len(load("\n".join(rows)).frame) == 30


@pytest.mark.parametrize(
    "marks", [("x", "X"), ("✓", "✓"), ("1", "1"), ("1", "2"), ("Yes", "Yes"), ("Tea", "Milk")]
)
def test_tick_boxes_are_flags(load, marks):
    rows = [f"{20 + n},{marks[0] * (n % 2)},{marks[1] * (n % 3 == 0)}" for n in range(20)]
    table = load("\n".join(["age,Drinks [Tea],Drinks: Milk", *rows]))
    assert table.frame.iloc[:4, 1:].to_numpy().tolist() == [[0, 1], [1, 0], [0, 0], [1, 1]]
    assert table.as_given().iloc[1].fillna("").tolist() == ["21", marks[0], ""]
    one = load("\n".join(["age,Drinks [Tea],Drinks: Milk", rows[1]])).read_as(table.units)
    assert one.frame.iloc[0].tolist() == [21, 1, 0]


def test_a_blank_among_a_few_ones_is_missing(load):
    rows = [f"{20 + n},{'1' * (n % 2)},1" for n in range(19)]
    assert load("\n".join(["age,q1,q2", *rows])).frame["q1"].isna().sum() == 10


def pivot(label="{} Total", on_top=False, sizes=(4, 1, 6, 5), how="sum", nested=False, grand=True):
    """A pivot table's lines, and the rows of data among them."""
    lines, start = [], 0

    def line(name, values):
        return f"{name}," + ",".join(f"{value:g}" for value in values)

    for block, size in enumerate(sizes):
        rows = VALUES[start : start + size]
        own = [line(f"Store {start + n}", row) for n, row in enumerate(rows)]
        total = [line(label.format(f"Area {block}"), getattr(rows, how)(axis=0).round(1))]
        lines += total + own if on_top else own + total
        start += size
        if nested and block % 2:
            half = VALUES[start - size - sizes[block - 1] : start]
            lines.append(line(label.format(f"Land {block}"), half.sum(axis=0)))
    return [
        "name,a,b,c,d",
        *lines,
        *[line("Grand Total", VALUES[:start].sum(axis=0))] * grand,
    ], start


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"grand": False},
        {"label": "Subtotal"},
        {"label": "Summe {}"},
        {"label": "{} Average", "how": "mean", "grand": False},
        {"label": ""},
        {"label": "{}", "on_top": True},
        {"label": "{}", "on_top": True, "sizes": (8, 8)},
        {"on_top": True},
        {"nested": True},
        {"nested": True, "label": "{}"},
    ],
    ids=str,
)
def test_subtotals_are_left_out_and_written_back_without_a_cluster(load, tmp_path, form):
    lines, count = pivot(**form)
    table = load("\n".join(lines))
    np.testing.assert_array_equal(table.frame.iloc[:, 1:], VALUES[:count])
    assert table.as_given()["name"].tolist() == table.frame["name"].tolist()
    write_table(table, {"cluster": pd.Series(range(count))}, tmp_path / "labels.csv")
    numbers = iter(range(count))
    expected = [f"{line},{next(numbers) if 'Store' in line else ''}" for line in lines[1:]]
    assert (tmp_path / "labels.csv").read_text().splitlines()[1:] == expected
    write_table(table, {"cluster": pd.Series(range(count))}, tmp_path / "labels.parquet")
    stored = pd.read_parquet(tmp_path / "labels.parquet")
    assert (len(stored), stored["cluster"].count(), stored["a"].count()) == (
        len(expected),
        count,
        len(expected),
    )


def test_a_blocks_label_holds_for_its_rows(load):
    text = "year,shop,a,b\n2023,P,1,5\n,Q,2,7\n2023 Total,,3,12\n"
    text += "2024,P,4,1\n,Q,9,3\n2024 Total,,13,4\n"
    assert load(text).frame["year"].tolist() == [2023, 2023, 2024, 2024]


def test_a_label_alone_makes_no_subtotal(load):
    rows = [row.replace("C1", "Total Care ") for row in NUMBERED]
    assert len(load("\n".join(["name,a,b,c,d", *rows])).frame) == 40


@pytest.mark.parametrize("seed", range(30))
def test_small_counts_make_no_subtotals_by_chance(tmp_path, seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.choice([0.5, 1, 2]), (rng.choice([12, 40]), rng.integers(2, 4)))
    frame = (
        pd.DataFrame(counts).add_prefix("n").assign(answer=rng.choice(["All", "Some"], len(counts)))
    )
    frame.to_csv(tmp_path / "a.csv", index=False)
    assert load_table(tmp_path / "a.csv").totals == ()
