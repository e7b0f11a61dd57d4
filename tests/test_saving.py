"""The contract that every `save` keeps, and the commands that write one file."""

import gzip
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

import kmeans_toolkit as kt
from kmeans_toolkit.cli import main
from kmeans_toolkit.reading.table import load_table
from kmeans_toolkit.saving import save_file, saving_folder

RELEASED = Path(__file__).parent / "analysis" / "stored" / "format-1"
MODEL, ROWS = RELEASED / "scale-standard.json", RELEASED / "rows.csv"
PIXELS = np.random.default_rng(0).integers(0, 255, (12, 12, 3), dtype=np.uint8)
POINTS = np.random.default_rng(0).uniform(10, 90, (40, 2))
RESULTS = {
    "analysis": lambda: kt.analyze(POINTS, k=2, k_max=2),
    "documents": lambda: kt.cluster_documents(["oven bake flour", "loan bank debt"] * 10, k=2),
    "colours": lambda: kt.compare_palettes(PIXELS, 2),
    "segments": lambda: kt.segment(PIXELS, 2),
    "anchors": lambda: kt.anchors(pd.DataFrame(POINTS, columns=["width", "height"]), 2),
    "starts": lambda: kt.compare_inits(POINTS, 2, runs=2),
}


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def score(out, *flags, rows=ROWS, model=MODEL):
    return main(["score", str(model), str(rows), "--out", out, *flags])


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_makes_its_folder_and_replaces_nothing(name):
    result = RESULTS[name]()
    result.save("new/folder")
    assert json.loads(Path("new/folder/summary.json").read_text())["k"] == 2
    Path("summary.json").write_text("mine")
    before = files()
    with pytest.raises(kt.InputError, match=r"summary\.json' exists already"):
        result.save(Path())
    assert files() == before


def test_a_failed_save_leaves_nothing():
    def fail(path):
        path.write_text("half")
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"), saving_folder("a/b") as draft:
        fail(draft / "labels.csv")
    assert not Path("a").exists()
    save_file("x.csv", "scores", lambda path: path.write_text("whole"))
    before = files()
    with pytest.raises(OSError, match="disk full"):
        save_file("x.csv", "scores", fail)
    assert files() == before


def test_a_model_replaces_only_its_own_earlier_save():
    first, second = kt.Model.load(MODEL), kt.Model.load(RELEASED / "scale-none.json")
    first.save("models/m.json")
    Path("models/m.json").chmod(0o600)
    second.save("models/m.json")
    assert [kt.Model.load(path) for path in Path("models").glob("*.json")] == [second]
    assert Path("models/m.json").stat().st_mode & 0o777 == 0o600
    Path("notes.json").write_text("{}")
    assert score("scores.json") == 0
    before = files()
    for name in ("notes.json", "scores.json"):
        with pytest.raises(kt.InputError, match="exists already"):
            first.save(name)
    assert files() == before


def test_a_model_or_scores_without_a_receipt_are_kept_under_a_dated_name():
    Path("model.json").write_bytes(MODEL.read_bytes())
    kt.Model.load(MODEL).save("model.json")
    assert [path.read_bytes() for path in Path().glob("model.2*.json")] == [MODEL.read_bytes()]
    Path("s.csv").write_text(old := '"age","cluster","distance","firmness","fits_no_cluster"\n')
    assert score("s.csv") == 0
    assert [path.read_text() for path in Path().glob("s.2*.csv")] == [old]


@pytest.mark.parametrize("out", ["s.csv", "s.xlsx"])
def test_score_replaces_only_its_own_unedited_file(out, capsys):
    assert score(out) == 0
    january = Path(out).read_bytes()
    assert score(out, model=RELEASED / "scale-none.json") == 0
    assert Path(out).read_bytes() != january
    Path(out).write_bytes(Path(out).read_bytes() + b"call these back\n")
    Path(f"budget-{out}").write_text("mine")
    before = files()
    assert (score(out), score(f"budget-{out}")) == (2, 2)
    assert "edited since" in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize(
    ("out", "read"),
    [
        ("s.csv", pd.read_csv),
        ("s.txt", pd.read_csv),
        ("s.gz", lambda path: pd.read_csv(gzip.open(path))),  # noqa: SIM115
        ("s.tsv", pd.read_table),
        ("s.tsv.gz", pd.read_table),
        ("s.XLSX", lambda path: pd.read_excel(path, engine="openpyxl")),
        ("s.parquet", pd.read_parquet),
        ("s.json", pd.read_json),
        ("s.jsonl.gz", lambda path: pd.read_json(path, lines=True)),
    ],
)
def test_score_writes_the_format_that_the_suffix_names(out, read):
    assert score(out) == 0
    expected = kt.Model.load(MODEL).score(ROWS).frame
    assert expected["age"].dtype == float
    pd.testing.assert_frame_equal(read(out), expected, check_dtype=False)
    assert list(kt.read_table(out)) == list(expected)


@pytest.mark.parametrize("out", ["s.xls", "s.pdf", "s", "s.xlsx.gz"])
def test_another_suffix_is_refused_by_name(out, capsys):
    assert score(out) == 2
    assert repr(out) in capsys.readouterr().err
    assert not files()


def test_text_stays_text_in_a_workbook():
    notes = ["=1+1", "{=A1}", "mailto:a@example.com", "007", "<r>&</r>", "+49 30 123"]
    rows = pd.DataFrame({"age": 20.5, "visits": 50, "basket": 12, "=note": notes})
    kt.Model.load(MODEL).score(rows).save("s.xlsx")
    sheet = openpyxl.load_workbook("s.xlsx").active
    assert [(c.value, c.data_type) for c in sheet["D"]] == [(t, "s") for t in ["=note", *notes]]
    assert sheet["A2"].value == 20.5
    with pytest.raises(kt.InputError, match="too long for a cell"):
        kt.Model.load(MODEL).score(rows.assign(essay="x" * 32_768)).save("long.xlsx")


def test_lists_and_decimals_from_parquet_survive():
    rows = pd.DataFrame({"age": [20, 40], "visits": 50, "basket": Decimal("12.50")})
    rows.assign(tags=[[1, 2], [3, 4, 5]]).to_parquet("in.parquet")
    assert score("s.json", rows="in.parquet") == score("s.xlsx", rows="in.parquet") == 0
    assert json.loads(Path("s.json").read_text())[1]["tags"] == [3, 4, 5]
    assert openpyxl.load_workbook("s.xlsx").active["C2"].value == 12.5


def test_a_given_decimal_point_is_believed():
    kt.analyze(pd.DataFrame(POINTS * 100, columns=["a", "b"]).round(), k=2).model.save("m.json")
    Path("new.csv").write_text("a,b\n30.012,2000\n90.100,5000\n")
    assert score("s.csv", rows="new.csv", model="m.json") == 2
    assert score("s.csv", "--decimal", ".", rows="new.csv", model="m.json") == 0


TYPED = [
    "age;visits; basket;code;phone;price;version;share",
    "20,50;50;12;008;+49 30 123;€12,50;1,10;21%",
    '45,25;n/a;30;12E3;"a;b";-€3,00;1,1;5%',
    "66,00;40;55;07;;€1,20;2,5;70%",
]


def test_written_tables_keep_each_cell_and_the_separator():
    Path("typed.csv").write_text("\n".join(TYPED), "utf-8")
    assert score("s.csv", rows="typed.csv") == 0
    kt.analyze("typed.csv", k=2, features=["age", "basket"]).save("out")
    for name, added in (("out/labels.csv", 2), ("s.csv", 5)):
        lines = [line.rsplit(";", added) for line in Path(name).read_text("utf-8-sig").splitlines()]
        assert [line[0] for line in lines] == TYPED
    assert all("," in line[3] for line in lines[1:])  # the distances


@pytest.mark.parametrize("out", ["s.xlsx", "s.json", "s.parquet"])
def test_typed_formats_hold_numbers_only_where_nothing_is_lost(out):
    Path("typed.csv").write_text("\n".join(TYPED), "utf-8")
    assert score(out, rows="typed.csv") == 0
    if out == "s.xlsx":
        names, *rows = openpyxl.load_workbook(out).active.values
        frame = pd.DataFrame(rows, columns=names)
    else:
        frame = pd.read_json(out, dtype=False) if out == "s.json" else pd.read_parquet(out)
    assert frame["age"].tolist() == [20.5, 45.25, 66]
    assert frame[" basket"].tolist() == [12, 30, 55]
    assert frame["visits"].tolist()[:2] == ["50" if out == "s.parquet" else 50, "n/a"]
    assert frame.loc[0, "code":"share"].tolist() == TYPED[1].split(";")[3:]


def test_score_warns_of_skipped_lines(capsys):
    Path("noted.csv").write_text(f"Shoppers in May\n\n{ROWS.read_text()}\nSource: the tills\n")
    assert score("s.csv", rows="noted.csv") == 0
    said, skipped = capsys.readouterr().err, load_table("noted.csv").skipped
    assert skipped
    assert all(f"Warning: {note}" in said for note in skipped)


def test_quantize_replaces_only_its_own_unedited_file():
    Image.fromarray(PIXELS).save("in.png")
    Image.fromarray(PIXELS[:5]).save("holiday.png")
    for k in "23":
        assert main(["quantize", "in.png", "--k", k, "--out", "out/small.png"]) == 0
    before = files()
    assert main(["quantize", "in.png", "--out", "holiday.png"]) == 2
    assert files() == before
