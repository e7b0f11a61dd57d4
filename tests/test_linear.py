import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from kmeans_toolkit.linear import principal_axes, principal_scores


@pytest.mark.parametrize("shape", [(80, 5), (12, 60), (12, 50_000), (450, 420)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_it_agrees_with_scikit_learn(shape, form):
    rng = np.random.default_rng(0)
    noise = np.full(shape[1] - 2, min(1, 500 / shape[1]))
    points = rng.normal(size=shape) * np.r_[30, 15, noise] + 4
    expected, found = PCA(2, svd_solver="full").fit(points), principal_axes(form(points), 2)
    assert pytest.approx(expected.components_, abs=1e-6) == found.axes.T
    assert found.shares == pytest.approx(expected.explained_variance_ratio_)
    assert found.scores(form(points)) == pytest.approx(expected.transform(points), abs=1e-4)


@pytest.mark.parametrize("unit", [1, 1e-170, 1e170])
def test_a_wide_tables_scores_keep_its_distances(unit):
    points = np.random.default_rng(0).normal(size=(12, 50_000)) + 1e6
    points[5] = points[0]
    scores = principal_scores(points * unit, 12) / unit
    assert pdist(scores) == pytest.approx(pdist(points))


@pytest.mark.parametrize(
    ("points", "shares"), [([[1.0], [3.0]], [1, 0]), ([[2.0, 2.0]] * 3, [0, 0])]
)
def test_an_axis_with_no_variance_is_zeros(points, shares):
    found = principal_axes(np.array(points), 2)
    assert found.shares == pytest.approx(shares)
    assert not found.axes[:, 1].any()
