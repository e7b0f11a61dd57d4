"""Comparing starts and tracing a run: the numbers, the plots and the report."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris

import kmeans_toolkit as kt
from kmeans_toolkit.applications.starts import sections as starts
from kmeans_toolkit.applications.starts.comparison import REFINED, restarts_needed
from kmeans_toolkit.engine.seeding import STARTS
from kmeans_toolkit.plots.style import blank_axes, colour
from tests.engine import naive

IRIS = load_iris().data
CORNERS = np.array([[0, 0], [0, 1], [4, 0], [4, 1]])


@pytest.fixture(scope="module")
def comparison():
    return kt.compare_inits(IRIS, 3, runs=20)


def test_every_start_is_run_and_summed_up(comparison):
    frame = comparison.to_frame()
    assert list(frame.index) == [*STARTS, REFINED]
    assert list(frame["runs"]) == [20] * 7 + [1, 10]
    assert comparison.best.inertia == pytest.approx(78.851441)
    assert comparison.worst.fit.inertia == frame["worst"].max() > 140
    random = comparison.runs.query("init == 'random'")["inertia"]
    assert frame.loc["random", "reached"] == (random < 79).mean() < 1


def test_the_same_seed_gives_the_same_runs(comparison):
    assert kt.compare_inits(IRIS, 3, runs=20).runs["inertia"].equals(comparison.runs["inertia"])


@pytest.mark.parametrize(("chance", "runs"), [(1, 1), (0.95, 1), (0.5, 5), (0.1, 29), (0, np.inf)])
def test_restarts_for_a_95_percent_chance(chance, runs):
    assert restarts_needed(chance) == runs


def test_the_expected_best_of_two_is_the_mean_over_all_pairs(comparison):
    shares = comparison.runs.query("init == 'random'")["excess"]
    expected = [shares.mean(), np.mean([min(pair) for pair in product(shares, shares)])]
    np.testing.assert_allclose(comparison.expected_excess(np.array([1, 2]))["random"], expected)


def test_a_trace_records_each_step_of_the_reference():
    X = naive.blobs()
    run, reference = kt.trace(X, 4, init=X[:4]), naive.lloyd(X, X[:4])
    assert [step.kind for step in run.steps] == (["assign", "update"] * len(reference))[:-1]
    for step, (centres, labels, cost) in zip(run.steps[::2], reference, strict=True):
        np.testing.assert_allclose(step.centres, centres)
        assert (step.labels == labels).all() and step.inertia == pytest.approx(cost)
    for step in run.steps[1::2]:
        assert step.inertia == pytest.approx(naive.sse(X, step.labels))


def test_the_map_of_starts_agrees_with_the_reference():
    run = kt.trace(CORNERS, 2, init=[[2, 0], [2, 1]])
    found = run.basins
    assert set(found.excess.round(6)) == {0, 15}
    for place, excess in zip(found.places, found.excess, strict=True):
        start = run.start.copy()
        start[found.centre] = place
        costs = naive.squared(CORNERS, start)
        if len(set(costs.argmin(axis=1))) == 2 and np.ptp(costs, axis=1).min() > 1e-9:
            assert 1 + excess == pytest.approx(naive.lloyd(CORNERS, start)[-1][2])


def test_cells_on_a_pca_plane_are_the_true_cells_and_it_is_named():
    run = kt.trace(IRIS, 4, init="random")
    ax = kt.plots.lloyd_step(run, blank_axes(), step=0)
    pixels = ax.images[0].get_array()[..., :3].reshape(-1, 3)[::97]
    places = run.view.grid(len(ax.images[0].get_array()), run.start).reshape(-1, 2)[::97]
    nearest = naive.squared(run.view.lift(places), run.start).argmin(axis=1)
    shades = ["#{:02x}{:02x}{:02x}".format(*np.round(255 * p).astype(int)) for p in pixels]
    assert shades == [colour(cluster + 1) for cluster in nearest]
    assert "PCA plane, with 98%" in ax.get_xlabel() and len(ax.lines) == 4


def test_a_long_run_shows_its_first_and_last_steps():
    run = kt.trace(pd.DataFrame(IRIS[:, :2], columns=["$a_$", "b"]), 3, init=IRIS[:3, :2])
    ax = kt.plots.lloyd_steps(run, blank_axes())
    numbers = [int(panel.get_title("left").split(".")[0]) for panel in ax.child_axes]
    assert numbers[:2] == [1, 2] and numbers[-1] == len(run.steps) and len(set(numbers)) == 6
    assert ax.get_xlabel() == "b against $a_$"
    ax.figure.draw_without_rendering()


@pytest.mark.parametrize(
    ("X", "k", "metric"),
    [
        (IRIS[:, :1], 3, "euclidean"),
        (np.ones((5, 3)), 1, "euclidean"),
        (CORNERS, 4, "euclidean"),
        (IRIS, 4, "emd"),
        (sparse.csr_array(IRIS[::5]), 3, "kl"),
    ],
)
def test_the_page_can_be_made_for_odd_tables(X, k, metric):
    found = kt.compare_inits(X, k, runs=3, metric=metric)
    parts = starts.compared(found), starts.optima(found), starts.steps(found)
    assert np.isfinite(found.runs["excess"]).all()
    assert ("SSE" in parts[0].finding) == (metric == "euclidean")
    assert bool(parts[1].title) == ("matters" in starts.answer(found).title)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kt.trace(CORNERS, 5, init="random"), "4 distinct rows"),
        (lambda: kt.compare_inits(CORNERS, 5), "4 distinct rows"),
        (lambda: kt.compare_inits(CORNERS, 2, runs=0), "runs cannot be 0"),
        (lambda: kt.compare_inits(CORNERS, 2, inits=["randon"]), "Did you mean 'random'"),
        (lambda: kt.compare_inits(CORNERS, 2, inits=[]), "inits must name"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(kt.InputError, match=message):
        call()


def test_the_example_report(tmp_path):
    config = Path(__file__).parents[2] / "reports" / "initializations.yml"
    page = kt.report(config=config, out=tmp_path, runs=10).read_text("utf-8")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["inertia"] == pytest.approx(78.851441)
    assert summary["starts"]["random"]["runs"] == 10
    assert summary["headline"] in page and page.count("<img") >= 5
