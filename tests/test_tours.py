"""Run each guided tour, and hold it to what its prose says."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot as plt

import kmeans_toolkit as kt

TOURS = sorted((Path(__file__).parents[1] / "notebooks" / "tours").glob("*.ipynb"))


def cells(path):
    return json.loads(path.read_text("utf-8"))["cells"]


def take(number):
    """The tour's variables after its last cell. In this process, which saves a kernel's start."""
    matplotlib.use("agg")
    variables = {}
    for cell in cells(TOURS[number - 1]):
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), variables)
            for figure in plt.get_fignums():
                plt.figure(figure).draw_without_rendering()
            plt.close("all")
    return SimpleNamespace(**variables)


def test_the_tours_hold_no_output_and_each_links_to_the_next():
    assert len(TOURS) == 7
    for tour, following in zip(TOURS, [*TOURS[1:], None], strict=True):
        assert not any(cell.get("outputs") for cell in cells(tour))
        links = re.findall(r"\]\((.*?)\)", "".join(cells(tour)[-1]["source"]))
        assert links == ([following.name] if following else [])


def test_how_it_works():
    tour = take(1)
    steps = tour.run.to_frame()
    assert list(steps["rows_moved"]) == [12, 0, 4, 0, 1, 0, 0]
    assert list(steps["inertia"].round()[:2]) == [238, 81]
    assert list(tour.first.labels).count(0) == 1
    assert tour.model.inertia_ == tour.run.fit.inertia == 11.75
    assert kt.trace(tour.points, 3, tour.points.iloc[[0, 2, 3]]).fit.inertia == pytest.approx(67.5)


def test_why_the_start_matters():
    tour = take(2)
    assert tour.stuck.fit.inertia == 16 and kt.KMeans(2).fit(tour.corners).inertia_ == 1
    (x, y), excess = tour.run.basins.places.T, tour.run.basins.excess
    assert tour.run.basins.centre != 0
    assert excess[x < 5].max() < 1e-9 and excess[np.hypot(x - 16, y - 3) < 2].min() > 1
    reached = tour.comparison.to_frame()["reached"]
    assert 3 * reached["random"] < reached["k-means++"] < reached["refined (default)"] == 1
    assert tour.repaired.inertia_ == pytest.approx(tour.comparison.best.inertia)


def test_choosing_k():
    tour = take(3)
    picks = tour.choice.picks
    assert (picks["elbow"], picks["silhouette"]) == (3, 2) and picks["gap"] > 3
    assert tour.choice.k == 2 and 3 in tour.choice.alternatives
    assert tour.exemplars == [7, 78, 120]
    assert tour.by_preference[-5].k > 3 > tour.by_preference[-100].k
    assert sorted(tour.three.confusion.max()) == [36, 48, 50]
    assert tour.learned.k == 3 and tour.learned.confusion.max().sum() >= 145


def test_digits():
    tour = take(4)
    ten, three = tour.ten.confusion.to_numpy(), tour.three.confusion.to_numpy()
    home = ten.argmax(axis=1)
    for digit in (0, 6):
        assert ten[digit, home[digit]] > 0.95 * max(ten[digit].sum(), ten[:, home[digit]].sum())
    assert home[1] == home[8] and 0.77 < tour.right < 0.83
    assert all(0.5 < ten[digit].max() / ten[digit].sum() < 0.7 for digit in (1, 8))
    together = [set(three.argmax(axis=1)[digits]) for digits in ([2, 3, 9], [1, 7], [0, 4, 6])]
    assert sorted(map(tuple, together)) == [(0,), (1,), (2,)]
    assert round(sum(tour.ten.explanation.projection.explained), 2) == 0.29


def test_where_it_fails():
    tour = take(5)
    assert all(0.45 < tour.halves.labels_[tour.ring == ring].mean() < 0.55 for ring in (0, 1))
    assert "rings" in tour.warnings[0]
    assert (tour.split.labels_[:500] == tour.split.labels_[-1]).sum() > 25
    assert tour.raw.confusion.max().sum() < 135 and tour.scaled.confusion.max().sum() >= 171
    proline = kt.read_table("wine")["proline"]
    assert (tour.raw.labels[proline.sort_values().index].diff().dropna() != 0).sum() == 2
    assert sorted(np.bincount(tour.spoiled.labels_)) == [1, 100]
    assert (tour.verdict.k, tour.verdict.structure) == (1, "none")


def test_learning_the_distance():
    tour = take(6)
    assert tour.plain.confusion.max().sum() < 220
    for analysis in (tour.learned, tour.noisy):
        assert analysis.k == 2 and analysis.confusion.max().sum() >= 395
    assert set(tour.noise) <= set(tour.noisy.weighing.set_aside)
    assert tour.one_kind.structure == "none"


def test_from_orders_to_segments():
    tour = take(7)
    assert "set per to CustomerID" in tour.of_lines.warnings[0]
    profiles = tour.named.profiles.rename(index=tour.named.model.names)
    assert tour.analysis.k == 4 and profiles["days_since_last_order"].idxmax() == "Lapsed"
    assert list(profiles["orders"].nlargest(2).index) == ["Loyal", "Regular"]
    loyal = tour.named.explanation.clusters[3]
    assert 0.11 < loyal.share < 0.14 and loyal.totals[0].share > 0.5
    assert not any("comparable" in warning for warning in tour.scores.warnings)
    assert "'Loyal'" in tour.query
