"""profiles.xlsx, and the names in labelled files."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit.analysis import workbook
from tests.analysis.customers import FEATURES, customers


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    frame, folder = customers(), tmp_path_factory.mktemp("saved")
    frame.loc[5, FEATURES] = np.nan
    analysis = kt.analyze(frame, k=3, features=FEATURES, label="churn", names=["=SUM(A1)"])
    analysis.save(folder)
    return analysis, frame.assign(cluster=analysis.labels).dropna(subset="cluster"), folder


def figures(folder, sheet, column, level=None):
    """The whole's figure, then the clusters'."""
    lines = openpyxl.load_workbook(folder / "profiles.xlsx")[sheet].iter_rows(values_only=True)
    return next(list(line[3:]) for line in lines if line[:2] == (column, level))


@pytest.mark.parametrize(
    ("sheet", "statistic"),
    [("Banner", "mean"), ("Bases", "count"), ("Medians", "median"), ("Deviations", "std")],
)
def test_figures_are_those_of_pandas(saved, sheet, statistic):
    _, frame, folder = saved
    right = [frame["age"].agg(statistic), *frame.groupby("cluster")["age"].agg(statistic)]
    assert figures(folder, sheet, "age") == pytest.approx(right)


def test_a_share_is_on_the_line_of_its_value(saved):
    _, frame, folder = saved
    rate = (frame["churn"].dropna() == "Yes").mean()
    assert figures(folder, "Banner", "churn", "Yes")[0] == pytest.approx(rate)


def test_sheets_are_formatted_hold_no_formula_and_name_no_row(saved):
    book = openpyxl.load_workbook(saved[2] / "profiles.xlsx")
    assert {"Summary", "Banner", "Solutions", "Columns"} <= set(book.sheetnames)
    assert all(sheet.freeze_panes for sheet in book)
    cells = [cell for sheet in book for line in sheet.iter_rows() for cell in line]
    assert {cell.data_type for cell in cells if cell.value in ("=1+1", "=SUM(A1)")} == {"s"}
    assert not any("Customer " in str(cell.value) for cell in cells)
    churned = next(line for line in book["Banner"].iter_rows() if line[1].value == "Yes")[4]
    assert (churned.number_format, churned.fill.fill_type) == ('0.0%" ▲"', "solid")


def test_the_same_analysis_gives_the_same_file(saved, tmp_path):
    saved[0].save(tmp_path)
    assert (tmp_path / "profiles.xlsx").read_bytes() == (saved[2] / "profiles.xlsx").read_bytes()


def test_a_lone_cell_is_neither_shown_nor_left_to_subtraction(tmp_path):
    frame = customers()
    frame.loc[500:, "age"] = np.nan
    frame.loc[599, "age"] = 61.2345
    kt.analyze(frame, k=3, features=FEATURES).save(tmp_path)
    whole, *means = figures(tmp_path, "Banner", "age")
    assert means[2] is None
    assert whole == round(frame["age"].mean(), 1)
    with zipfile.ZipFile(tmp_path / "profiles.xlsx") as book:
        assert not any(b"61.2345" in book.read(name) for name in book.namelist())


def test_labelled_and_scored_files_name_the_clusters(saved):
    analysis, frame, folder = saved
    labels = pd.read_csv(folder / "labels.csv")
    assert list(labels)[-2:] == ["cluster", "cluster_name"]
    assert labels.loc[0, "cluster_name"] == "'=SUM(A1)"
    assert pd.isna(labels.loc[5, "cluster_name"])
    scored = analysis.model.score(frame[FEATURES]).frame
    assert list(scored)[3:5] == ["cluster", "cluster_name"]
    assert scored["cluster_name"].tolist() == frame["cluster"].map(analysis.model.names).tolist()


def test_of_too_many_features_the_most_telling_are_listed(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_FEATURES", 1)
    analysis = saved[0]
    workbook.write_workbook(analysis, tmp_path / "cut.xlsx")
    book = openpyxl.load_workbook(tmp_path / "cut.xlsx")
    ranked = [name for name, _ in analysis.banner.index if name in FEATURES]
    for sheet in book["Banner"], book["Columns"]:
        names = {cell.value for cell in sheet["A"]}
        assert names & {*FEATURES, "churn"} == {ranked[0], "churn"}
        assert "only the 1 that differ most" in sheet["A2"].value


def test_the_sheets_behind_the_banner_drop_features_before_other_columns(
    saved, tmp_path, monkeypatch
):
    monkeypatch.setattr(workbook, "MOST_FEATURES_BEHIND", 1)
    workbook.write_workbook(saved[0], tmp_path / "cut.xlsx")
    book = openpyxl.load_workbook(tmp_path / "cut.xlsx")
    banner, index = ({cell.value for cell in book[name]["A"]} for name in ("Banner", "Index"))
    assert {*FEATURES, "churn"} <= banner
    assert "churn" in index
    assert len(index & {*FEATURES}) == 1
    assert "lines are covered" in book["Index"]["A2"].value
