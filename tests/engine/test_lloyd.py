"""The loop itself: against references, and the properties that it must keep."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.cluster import KMeans as Peer

import kmeans_toolkit as kt
from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.lloyd import lloyd
from kmeans_toolkit.engine.seeding import STARTS
from tests.engine import naive

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
# Few different values, so that duplicates and ties are everywhere.
grids = arrays(
    float,
    st.tuples(st.integers(1, 40), st.integers(1, 10)),
    elements=st.integers(-3, 3),
    fill=st.nothing(),
)
seeds, ks = st.integers(0, 1000), st.integers(1, 7)
SHAPES = [(17, 1, 3), (300, 2, 7), (1000, 7, 4), (700, 8, 5), (900, 13, 33), (20_000, 3, 9)]


def distinct(X):
    return len(np.unique(X, axis=0))


def plain(start, **options):
    return kt.KMeans(len(start), init=start, **{"tol": 0, **options})


@pytest.mark.parametrize("algorithm", ["lloyd", "hamerly", "auto"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("rows", "columns", "k"), SHAPES)
def test_every_algorithm_follows_the_reference(rows, columns, k, dtype, algorithm):
    X = naive.blobs(rows, columns).astype(dtype)
    centres, labels, cost = naive.lloyd(X.astype(float), X[:k].astype(float))[-1]
    fit = plain(X[:k], algorithm=algorithm).fit(X)
    assert (fit.labels_ == labels).all() and fit.converged_
    np.testing.assert_allclose(fit.cluster_centers_, centres, atol=1e-10)
    assert fit.inertia_ == pytest.approx(cost, rel=1e-10)
    assert (fit.skipped_ == 0) == (algorithm == "lloyd")


@pytest.mark.parametrize("options", [{"tol": 0}, {"tol": 1e-2}, {"tol": 0, "max_iter": 3}])
@pytest.mark.parametrize("weighted", [False, True])
def test_same_result_as_scikit_learn_from_the_same_start(options, weighted):
    X = naive.blobs(2000, 6)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(X)) if weighted else None
    ours = plain(X[:8], **options).fit(X, sample_weight=weights)
    peer = Peer(8, init=X[:8], **options).fit(X, sample_weight=weights)
    assert (ours.labels_ == peer.labels_).all() and ours.n_iter_ == peer.n_iter_
    assert ours.converged_ == ("max_iter" not in options)
    np.testing.assert_allclose(ours.cluster_centers_, peer.cluster_centers_, atol=1e-9)
    np.testing.assert_allclose(ours.transform(X), peer.transform(X), atol=1e-7)
    assert ours.score(X, sample_weight=weights) == pytest.approx(-peer.inertia_)


@seeded
@given(grids, ks, seeds, st.sampled_from(list(STARTS)), st.booleans())
def test_exactly_k_clusters_or_the_number_of_distinct_rows(X, k, seed, init, refine):
    model = kt.KMeans(k, init=init, refine=refine, n_init=1, random_state=seed)
    if k > distinct(X):
        with pytest.raises(kt.InputError, match=f"from {distinct(X)} distinct row"):
            model.fit(X)
        return
    model.fit(X)
    assert set(model.labels_) == set(range(k))
    assert (model.labels_ == model.predict(X)).all()
    assert model.inertia_ == pytest.approx(naive.squared(X, model.cluster_centers_).min(1).sum())


@seeded
@given(grids, ks, seeds)
def test_sse_never_rises(X, k, seed):
    assume(k <= distinct(X))
    start, costs = np.random.default_rng(seed).uniform(-9, 9, (k, X.shape[1])), []
    lloyd(to_rows(X).run(), start, watch=lambda _, run: costs.append(run.inertia()))
    assert (np.diff(costs) <= 1e-9).all()


@seeded
@given(grids, ks, seeds, st.sampled_from(["euclidean", "manhattan"]))
def test_bounds_break_ties_as_the_plain_loop_does(X, k, seed, metric):
    assume(k <= distinct(X))
    fits = [
        kt.KMeans(k, metric=metric, algorithm=name, refine=False, random_state=seed).fit(X / 10)
        for name in ("lloyd", "hamerly")
    ]
    assert (fits[0].labels_ == fits[1].labels_).all()


@seeded
@given(grids, ks, seeds)
def test_weights_equal_repeated_rows(X, k, seed):
    rng = np.random.default_rng(seed)
    times = rng.integers(0, 4, len(X))
    assume(k <= distinct(X[times > 0]))
    start = rng.uniform(-3, 3, (k, X.shape[1]))
    weighted = plain(start).fit(X, sample_weight=times)
    repeated = plain(start).fit(X.repeat(times, axis=0))
    np.testing.assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_, atol=1e-9)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("shift", "scale"), [(2**17, 1), (-(2**17), 2**-3), (0, 2.0**-80), (0, 2.0**80)]
)
@pytest.mark.parametrize("columns", [1, 2, 9])
def test_an_exact_shift_or_scaling_changes_nothing(columns, shift, scale, dtype, refine):
    X = np.round(naive.blobs(400, columns) * 32) / 32
    moved = ((X + shift) * scale).astype(dtype)
    assert (moved.astype(float) / scale - shift == X).all()
    here, there = (kt.KMeans(6, refine=refine, random_state=0).fit(rows) for rows in (X, moved))
    assert (here.labels_ == there.labels_).all()
    assert there.inertia_ / scale**2 == pytest.approx(here.inertia_)


def test_a_far_row_does_not_blur_the_others():
    X = np.vstack([naive.blobs(500, 4), np.full(4, 1e15)])
    fit = plain(X[:5]).fit(X)
    assert (fit.labels_ == naive.squared(X, fit.cluster_centers_).argmin(axis=1)).all()
    means = [X[fit.labels_ == cluster].mean(axis=0) for cluster in range(5)]
    np.testing.assert_allclose(fit.cluster_centers_, means, rtol=1e-10)


def test_a_far_row_does_not_stop_the_default_fit_early():
    X = naive.blobs(3000, 2, groups=8)
    alone = kt.KMeans(8, random_state=0).fit(X)
    beside = kt.KMeans(9, random_state=0).fit(np.vstack([X, [1e7, 1e7]]))
    assert beside.inertia_ < alone.inertia_ * 1.002


@pytest.mark.parametrize("start", [np.zeros((4, 3)), np.full((4, 3), 1e6)])
def test_centres_that_get_no_rows_are_moved(start):
    X = naive.blobs()
    fit = plain(start, max_iter=1).fit(X)
    assert set(fit.labels_) == {0, 1, 2, 3} and (fit.labels_ == fit.predict(X)).all()
