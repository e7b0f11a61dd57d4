"""Starts, restarts and refinement: does a fit find the best clustering?"""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits, load_iris

import kmeans_toolkit as kt
from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.seeding import STARTS, draw
from tests.engine import naive

IRIS = load_iris().data
BEST_IRIS_SSE = (
    152.347952, 78.851441, 57.228473, 46.446182, 39.039987, 34.298230, 29.988944, 27.786092,
    25.834055,
)  # fmt: skip


def fit(X, k, weights=None, **options):
    return kt.KMeans(k, **{"random_state": 0, **options}).fit(X, sample_weight=weights)


def test_iris_in_three():
    found = fit(IRIS, 3)
    assert found.inertia_ == pytest.approx(78.85144142614601, rel=1e-12)
    expected = [
        (5.006, 3.428, 1.462, 0.246),
        (5.9016129, 2.7483871, 4.39354839, 1.43387097),
        (6.85, 3.07368421, 5.74210526, 2.07105263),
    ]
    np.testing.assert_allclose(sorted(found.cluster_centers_.tolist()), expected, atol=1e-7)


def test_iris_in_many():
    assert fit(IRIS, 16).inertia_ <= 18.03
    assert fit(IRIS, 149).inertia_ == pytest.approx(0, abs=1e-20)
    with pytest.raises(kt.InputError, match="k=150 clusters from 149 distinct rows"):
        fit(IRIS, 150)


def test_the_best_known_sse_of_iris_is_nearly_always_reached():
    reached = [
        fit(IRIS, k, random_state=seed).inertia_ < best + 1e-5
        for k, best in enumerate(BEST_IRIS_SSE, 2)
        for seed in range(5)
    ]
    assert np.mean(reached) >= 0.95


def test_digits_in_three():
    X, digit = load_digits(return_X_y=True)
    found = fit(X, 3)
    assert found.inertia_ < 1_730_185
    shares = np.array([np.bincount(found.labels_[digit == d], minlength=3) for d in range(10)])
    shares = shares / shares.sum(axis=1, keepdims=True)
    curly, straight, looped = shares[[3, 7, 0]].argmax(axis=1)
    assert len({curly, straight, looped}) == 3
    for digits, cluster in (([2, 3, 9], curly), ([1, 7], straight), ([0, 4, 6], looped)):
        assert (shares[digits, cluster] > 0.5).all()
    assert (shares[np.ix_([5, 8], [curly, straight])] > 0.2).all()


@pytest.mark.parametrize("rows", [2000, 60_000])
def test_refinement_finds_every_group_where_lloyd_does_not(rows):
    middles = np.indices((6, 6)).reshape(2, -1).T * 8.0
    X = middles[np.arange(rows) % 36] + np.random.default_rng(0).normal(size=(rows, 2))
    best = fit(X, 36, init=middles).inertia_
    assert fit(X, 36, init="random", refine=False, n_init=1).inertia_ > best * 1.2
    assert fit(X, 36, init="random").inertia_ < best * 1.002


def test_a_rare_far_group_survives_sampling():
    X = np.vstack([naive.blobs(60_000, 2, groups=3), np.full((3, 2), 5000)])
    assert np.bincount(fit(X, 4).labels_).min() == 3


def test_no_single_row_move_improves_a_refined_fit():
    X = naive.blobs(60, 4, spread=1)
    found = fit(X, 5)
    for row, cluster in np.ndindex(60, 5):
        labels = np.where(np.arange(60) == row, cluster, found.labels_)
        assert naive.sse(X, labels) >= found.inertia_ - 1e-9


def test_restarts_keep_the_best():
    costs = [fit(IRIS, 8, init="random", refine=False, n_init=n).inertia_ for n in (1, 3, 30)]
    assert costs[0] >= costs[1] >= costs[2] and costs[0] > costs[2]


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.lists(st.integers(-40, 40), min_size=1, max_size=10), st.integers(1, 4), st.integers(0))
def test_one_column_is_exact(values, k, seed):
    values, k = np.array(values) / 7, min(k, len(set(values)))
    weights = np.random.default_rng(seed).uniform(0.1, 5, len(values))
    best = naive.least_sse_of_one_column(values, k, weights)
    assert fit(values[:, None], k, weights).inertia_ == pytest.approx(best, abs=1e-12)


@pytest.mark.parametrize("far", [1e3, 1e9, 1e12])
@pytest.mark.parametrize("seed", range(3))
def test_one_column_is_exact_in_groups_far_apart(far, seed):
    values = np.random.default_rng(seed).normal(size=12) + np.arange(12) % 3 * far
    best = naive.least_sse_of_one_column(values, 5, np.ones(12))
    assert fit(values[:, None], 5).inertia_ == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("columns", [1, 2])
def test_nearly_weightless_rows_get_no_centre(columns):
    X = np.tile([[1.0], [1], [5], [5], [100], [100]], columns)
    found = fit(X, 2, [1, 1, 1, 1, 1e-12, 1e-12])
    np.testing.assert_allclose(np.sort(found.cluster_centers_[:, 0]), [1, 5])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "kl", "emd", "iou"])
@pytest.mark.parametrize("k", [2, 3])
def test_rows_that_differ_only_by_rounding_do_not_stop_a_fit(metric, k):
    shapes = np.array([[0.3, 0.7], [0.9, 0.2], [5.1, 5.3]])
    X = np.vstack([shapes * n / 10 * 10 / n for n in range(1, 40)])
    assert len(np.unique(X, axis=0)) > 3
    assert len(set(fit(X, k, metric=metric).labels_)) == k


def test_distinct_rows_are_counted_wherever_they_lie():
    X = np.zeros((50_000, 2))
    X[[7, -1]], X[9] = [[1, 1], [2, 2]], -0.0
    assert to_rows(X).distinct() == 3 and to_rows(X).distinct(2) == 2
    assert to_rows(X, weights=np.arange(len(X)) != 7).distinct() == 2


def test_rows_are_drawn_in_proportion():
    odds = np.zeros(1000)
    odds[[3, 300, 999]] = 1, 2, 7
    drawn = np.bincount(draw(odds, 20_000, np.random.default_rng(0))) / 20_000
    np.testing.assert_allclose(drawn, odds / 10, atol=0.01)


def test_each_start_is_what_its_name_says():
    X = naive.blobs()
    start = {name: way(to_rows(X), 4, np.random.default_rng(0)) for name, way in STARTS.items()}
    for name in ("random", "k-means++", "k-means++-plain", "farthest-first"):
        assert len(set(naive.squared(start[name], X).argmin(axis=1))) == 4
        assert not naive.squared(start[name], X).min(axis=1).any()
    first, second = start["farthest-first"][:2]
    assert (second == X[naive.squared(X, [first]).argmax()]).all()
    np.testing.assert_allclose(start["random-partition"].mean(axis=0), X.mean(axis=0))
    assert ((X.min(axis=0) < start["random-range"]) & (start["random-range"] < X.max(axis=0))).all()
    assert (start["pca-split"] == STARTS["pca-split"](to_rows(X), 4, None)).all()


def test_labels_as_a_start():
    species = load_iris().target
    means = np.array([IRIS[species == s].mean(axis=0) for s in range(3)])
    named = np.array(["a", "b", "c"])[species]
    assert (fit(IRIS, "auto", init=named).labels_ == naive.lloyd(IRIS, means)[-1][1]).all()


@pytest.mark.parametrize("metric", ["euclidean", "kl"])
def test_every_k_up_to_the_count_of_distinct_rows_can_be_fitted(metric):
    X = np.vstack([np.array([[0.3, 0.7], [0.9, 0.2]]) * n / 10 * 10 / n for n in range(1, 40)])
    k = to_rows(X, metric).distinct()
    found = fit(X, k, metric=metric)
    assert len(set(found.labels_)) == k and found.n_iter_ < 20
