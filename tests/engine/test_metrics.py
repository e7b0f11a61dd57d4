"""One suite for every metric, each against SciPy or its definition."""

import pickle
from collections import namedtuple

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist

import kmeans_toolkit as kt
from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.metrics import Prototypes
from kmeans_toolkit.engine.seeding import STARTS
from tests.engine import naive


class Chebyshev:
    """What a user would write."""

    def distance(self, rows, centres):
        return np.abs(rows[:, None] - centres).max(axis=2)

    def centre(self, rows, weights):
        return np.average(rows, axis=0, weights=weights)


class BoundedChebyshev(Chebyshev, kt.Metric):
    triangle = True


def shares(rows):
    return rows / rows.sum(axis=-1, keepdims=True)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def divergence(rows, centres):
    return stats.entropy(rows[:, None], centres[None], axis=2)


def earth_moved(rows, centres):
    return np.abs((shares(rows)[:, None] - shares(centres)).cumsum(axis=2)).sum(axis=2)


def overlap(rows, centres):
    shared = np.minimum(rows[:, None], centres).prod(axis=2)
    return 1 - shared / (rows.prod(axis=1)[:, None] + centres.prod(axis=1) - shared)


def mixed(rows, centres):
    differing = (rows[:, None, 2:] != centres[:, 2:]).sum(axis=2)
    return naive.squared(rows[:, :2], centres[:, :2]) + 1.5 * differing


def prototype(rows, weights):
    modes = [np.bincount(codes.astype(int), weights).argmax() for codes in rows[:, 2:].T]
    return np.r_[naive.mean(rows[:, :2], weights), modes]


def scipy(name):
    return lambda rows, centres: cdist(rows, centres, name)


RNG = np.random.default_rng(0)
NUMBERS, POSITIVE = naive.blobs(150, 9, spread=1), RNG.gamma(2, size=(150, 9))
MIXED = np.c_[NUMBERS[:, :2], RNG.integers(3, size=(150, 2))]
Case = namedtuple("Case", "metric X distance centre bounded", defaults=[False])
CASES = {
    "euclidean": Case("euclidean", NUMBERS, naive.squared, naive.mean, True),
    "cosine": Case(
        "cosine", NUMBERS, scipy("cosine"), lambda r, w: unit(naive.mean(unit(r), w)), True
    ),
    "manhattan": Case("manhattan", NUMBERS, scipy("cityblock"), naive.median, True),
    "kl": Case("kl", POSITIVE, divergence, lambda r, w: naive.mean(shares(r), w)),
    "emd": Case(
        "emd",
        POSITIVE,
        earth_moved,
        lambda r, w: np.diff(naive.median(shares(r).cumsum(axis=1), w), prepend=0),
        True,
    ),
    "iou": Case("iou", POSITIVE[:, :2], overlap, naive.median),
    "prototypes": Case(Prototypes(2, mismatch=1.5), MIXED, mixed, prototype),
    "user": Case(Chebyshev(), NUMBERS, scipy("chebyshev"), naive.mean),
    "user-bounded": Case(BoundedChebyshev(), NUMBERS, scipy("chebyshev"), naive.mean, True),
}
every_metric = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def model(case, k=4, **options):
    return kt.KMeans(k, metric=case.metric, random_state=0, **options)


@every_metric
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_distances_and_inertia(case, dtype):
    X = case.X.astype(dtype)
    fit = pickle.loads(pickle.dumps(model(case).fit(X)))
    costs = case.distance(X.astype(float), fit.cluster_centers_)
    lengths = np.sqrt(costs) if case.metric == "euclidean" else costs
    np.testing.assert_allclose(fit.transform(X), lengths, atol=1e-8)
    assert (fit.labels_ == costs.argmin(axis=1)).all() and (fit.labels_ == fit.predict(X)).all()
    assert fit.inertia_ == pytest.approx(costs.min(axis=1).sum()) == -fit.score(X)


@every_metric
@pytest.mark.parametrize("algorithm", ["lloyd", "auto"])
@pytest.mark.parametrize("weights", [None, RNG.integers(0, 4, 150)], ids=["equal", "weighted"])
def test_lloyd_follows_the_reference(case, algorithm, weights):
    steps = naive.lloyd(case.X, case.X[:4], weights, case.distance, case.centre)
    centres, labels, cost = min(reversed(steps), key=lambda step: step[2])
    fit = model(case, init=case.X[:4], tol=0, algorithm=algorithm).fit(case.X, None, weights)
    assert (fit.labels_ == labels).all() and fit.inertia_ == pytest.approx(cost)
    np.testing.assert_allclose(fit.cluster_centers_, centres, atol=1e-9)
    assert (fit.skipped_ > 0) == (case.bounded and algorithm == "auto")


@every_metric
@pytest.mark.parametrize("init", STARTS)
def test_every_start_gives_k_clusters(case, init):
    fit = model(case, 6, init=init, refine=False, n_init=2).fit(case.X)
    assert set(fit.labels_) == set(range(6))
    assert fit.inertia_ == pytest.approx(case.distance(case.X, fit.cluster_centers_).min(1).sum())


@every_metric
def test_refinement_beats_its_own_start(case):
    refined, plain = (model(case, 8, refine=on, n_init=1).fit(case.X) for on in (True, False))
    assert refined.inertia_ < plain.inertia_


@every_metric
@pytest.mark.parametrize("refine", [True, False])
def test_as_many_clusters_as_distinct_rows_and_no_more(case, refine):
    X = case.X[:3].repeat(5, axis=0)
    assert model(case, 3, refine=refine).fit(X).inertia_ == pytest.approx(0, abs=1e-9)
    with pytest.raises(kt.InputError, match="from 3 distinct rows"):
        model(case, 4, refine=refine).fit(X)


@every_metric
@pytest.mark.parametrize("scale", [2.0**-600, 2.0**300])
def test_the_unit_of_the_weights_does_not_matter(case, scale):
    fit, scaled = (model(case, init=case.X[:4]).fit(case.X, None, w) for w in (1, scale))
    np.testing.assert_allclose(scaled.cluster_centers_, fit.cluster_centers_)


@every_metric
def test_bounds_are_refused_without_the_triangle_inequality(case):
    if case.bounded:
        assert model(case, algorithm="hamerly").fit(case.X).converged_
    else:
        with pytest.raises(kt.InputError, match="triangle"):
            model(case, algorithm="hamerly").fit(case.X)


@every_metric
def test_the_sweep_of_k_follows_the_metric(case):
    choice = kt.choose_k(case.X, k_max=3, metric=case.metric)
    X = case.X[choice.sample]
    middle = case.centre(X, np.ones(len(X)))
    assert choice.costs[0] <= case.distance(X, middle[None]).sum() * (1 + 1e-9)
    assert choice.costs[2] == pytest.approx(model(case, 3).fit(X).inertia_, rel=0.05)


def test_earth_movers_distance_is_scipys():
    fit, bins = model(CASES["emd"]).fit(POSITIVE), np.arange(9)
    expected = [
        stats.wasserstein_distance(bins, bins, POSITIVE[0], c) for c in fit.cluster_centers_
    ]
    np.testing.assert_allclose(fit.transform(POSITIVE[:1])[0], expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "kl"])
@pytest.mark.parametrize("init", STARTS)
def test_sparse_rows_give_what_dense_rows_do(metric, init):
    X = np.where(POSITIVE > 1, POSITIVE, 0)
    options = {"metric": metric, "init": init, "refine": False, "n_init": 1, "random_state": 0}
    dense, thin = (kt.KMeans(4, **options).fit(rows) for rows in (X, sparse.csr_array(X)))
    assert (dense.labels_ == thin.labels_).all() and dense.inertia_ == pytest.approx(thin.inertia_)


def test_kl_is_finite_for_a_word_that_no_centre_has():
    fit = kt.KMeans(2, metric="kl").fit([[3, 1, 0, 0], [0, 1, 3, 0]])
    assert np.isfinite(fit.transform([[1, 0, 0, 5]])).all()
    assert fit.predict([[1, 0, 0, 5]])[0] == fit.labels_[0]


@pytest.mark.parametrize(
    ("metric", "row", "message"),
    [
        ("cosine", [0, 0], "all zeros"),
        ("kl", [0, 0], "all zeros"),
        ("emd", [0, 0], "all zeros"),
        ("kl", [3, -1], "negative"),
        ("emd", [3, -1], "negative"),
        ("iou", [3, 0], "not positive"),
    ],
)
def test_a_row_that_the_metric_cannot_take_is_named(metric, row, message):
    with pytest.raises(kt.InputError, match=f"Row 3 .*{message}.*{metric}"):
        kt.KMeans(2, metric=metric).fit([[1, 2], [2, 1], row])


@pytest.mark.parametrize(
    ("method", "faulty"),
    [
        ("distance", lambda rows, centres: cdist(centres, rows)),
        ("distance", lambda rows, centres: cdist(rows, centres) * np.nan),
        ("distance", lambda rows, centres: -cdist(rows, centres)),
        ("centre", lambda rows, weights: rows.mean()),
        ("centre", lambda rows, weights: rows[0] * np.nan),
    ],
)
@pytest.mark.parametrize("kind", [Chebyshev, BoundedChebyshev])
def test_a_faulty_user_metric_is_explained(kind, method, faulty):
    metric = kind()
    setattr(metric, method, faulty)
    with pytest.raises(kt.InputError, match=f"metric's {method}"):
        kt.KMeans(3, metric=metric).fit(NUMBERS)


@pytest.mark.parametrize("seed", range(30))
def test_medians_are_least_costly_with_ties_and_any_weights(seed):
    rng = np.random.default_rng(seed)
    count, k = rng.integers(20, 400), rng.integers(1, 6)
    data = rng.normal(size=(count, 3)).round(rng.integers(3))
    weights = rng.choice([[1, 1], [0.1, 0.2], [0, 1], [1e-9, 1]][seed % 4], count).astype(float)
    labels = np.arange(count, dtype=np.int32) % k
    weights[:k] = 1
    rows = to_rows(data, "manhattan", weights)
    for cluster, centre in enumerate(rows.metric.centres(rows, labels, k)):
        own, mass = data[labels == cluster], weights[labels == cluster]
        least = np.min([mass @ abs(own - row) for row in own], axis=0)
        np.testing.assert_allclose(mass @ abs(own - centre), least, rtol=1e-12)
