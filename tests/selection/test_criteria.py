import subprocess
import sys

import numpy as np
import pytest
from sklearn.cluster import KMeans, affinity_propagation
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import calinski_harabasz_score, silhouette_samples

import kmeans_toolkit as kt
from kmeans_toolkit import criteria

IRIS = load_iris().data


@pytest.fixture(scope="module")
def iris():
    return kt.choose_k(IRIS, k_max=15)


def test_iris_has_its_published_picks(iris):
    assert iris.picks["elbow"] == 3
    assert iris.picks["silhouette"] == 2
    assert {iris.k, *iris.alternatives} == {2, 3}
    assert iris.to_frame().loc[3, "inertia"] == pytest.approx(78.85144142614601)
    assert list(iris.to_frame().index) == list(range(1, 16))


@pytest.mark.parametrize("columns", [5, 40])
def test_silhouettes_keep_their_digits_in_tight_groups_far_apart(columns):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=301)
    table = rng.normal(size=(301, columns)) + 1e9 * (labels[:, None] // 2) + labels[:, None]
    apart = np.linalg.norm(table[:, None] - table, axis=2)
    expected = silhouette_samples(apart, labels, metric="precomputed")
    assert criteria.row_silhouettes(table, labels) == pytest.approx(expected, abs=1e-9)


def test_curves_match_scikit_learn(iris):
    for k in (2, 3, 7):
        labels, rows = iris.fits[k - 1].labels, iris.silhouette_at(k)
        expected = silhouette_samples(IRIS, labels)
        assert rows.values == pytest.approx(expected)
        assert iris.silhouettes[k - 1] == pytest.approx(expected.mean())
        assert rows.by_cluster[1] == pytest.approx(
            expected[labels == np.bincount(labels).argmax()].mean()
        )
        assert iris.calinski_harabasz[k - 1] == pytest.approx(calinski_harabasz_score(IRIS, labels))
    assert np.isnan(iris.silhouettes[0])


@pytest.mark.parametrize("costs", [np.linspace(100, 10, 10), [5, 5, 5, 5], [9, 1], [10, 9.5, 8, 1]])
def test_no_elbow_is_an_answer(costs):
    assert criteria.elbow(costs) is None


def test_information_loss_takes_each_kind_of_limit():
    costs = [100, 50, 20, 19, 10, 9.9, 9.8]
    assert criteria.information_loss(costs, absolute=19.5) == 4
    assert criteria.information_loss(costs, fraction=0.25) == 3
    assert criteria.information_loss(costs, gain=0.1) == 4
    assert criteria.information_loss(costs, gain=0.1, over=2) == 7
    assert criteria.information_loss(costs, absolute=1) is None
    with pytest.raises(kt.InputError, match="No limit"):
        criteria.information_loss(costs)


@pytest.mark.parametrize("reference", ["pca", "box"])
def test_gap_matches_a_slow_reference(reference):
    wine = load_wine().data
    wine = (wine - wine.mean(axis=0)) / wine.std(axis=0, ddof=1)
    box = wine @ np.linalg.svd(wine, full_matrices=False)[2].T if reference == "pca" else wine
    rng = np.random.default_rng(0)

    def log_costs(table, starts):
        return np.log(
            [KMeans(k, n_init=starts, random_state=0).fit(table).inertia_ for k in range(1, 6)]
        )

    logs = [
        log_costs(rng.uniform(box.min(axis=0), box.max(axis=0), box.shape), 1) for _ in range(40)
    ]
    gap = criteria.gap_statistic(wine, 5, reference, references=40)
    assert gap.values == pytest.approx(np.mean(logs, axis=0) - log_costs(wine, 20), abs=0.025)
    assert gap.errors == pytest.approx(np.std(logs, axis=0), abs=0.012)
    assert reference == "box" or gap.pick == 3  # as published


def test_affinity_propagation_finds_the_published_exemplars():
    assert criteria.affinity(IRIS, preference=-20).exemplars.tolist() == [7, 78, 120]


@pytest.mark.parametrize("preference", [-25, -60, -400])
def test_affinity_propagation_matches_scikit_learn(preference):
    table = np.random.default_rng(0).normal(size=(120, 3)) * [1, 2, 3]
    likeness = -((table[:, None] - table) ** 2).sum(axis=2)
    expected, _ = affinity_propagation(
        likeness, preference=preference, damping=0.7, convergence_iter=25, random_state=0
    )
    assert criteria.affinity(table, preference).exemplars.tolist() == expected.tolist()


def test_a_default_analysis_imports_neither_scikit_learn_nor_scipy_stats():
    program = (
        "import sys, numpy, kmeans_toolkit as kt;"
        "kt.analyze(numpy.random.default_rng(0).normal(size=(60, 3))).solutions;"
        "sys.exit('sklearn' in sys.modules or 'scipy.stats' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_affinity_propagation_summarises_a_large_table():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(3000, 2)) + 30 * rng.integers(2, size=(3000, 1))
    found = criteria.affinity(table, preference=-3000)
    assert found.rows_used <= 1000
    assert sorted(table[found.exemplars, 0] > 15) == [False, True]


def test_affinity_propagation_admits_that_equal_distances_have_no_answer():
    found = criteria.affinity(np.eye(6))
    assert not found.converged
    assert found.k is None


def test_affinity_propagation_that_does_not_converge_is_reported(monkeypatch):
    monkeypatch.setattr("kmeans_toolkit.selection.exemplars._PATIENCE", 1)
    analysis = kt.analyze("iris", method="affinity")
    assert "did not converge" in analysis.warnings[0]
    assert analysis.labels.min() == 1
    assert analysis.choice.notes["affinity"] == "did not converge"
