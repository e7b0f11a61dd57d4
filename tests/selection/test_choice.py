import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_circles, make_moons

import kmeans_toolkit as kt
from benchmarks import generated


def blobs(sizes, columns=2, apart=12, seed=0):
    rng = np.random.default_rng(seed)
    side = int(np.ceil(len(sizes) ** 0.5))
    centres = np.zeros((len(sizes), columns))
    centres[:, :2] = apart * np.array([divmod(number, side) for number in range(len(sizes))])
    return np.repeat(centres, sizes, axis=0) + rng.normal(size=(sum(sizes), columns))


@pytest.mark.parametrize("family", generated.FAMILIES)
def test_each_generated_family(family):
    table, k = generated.generate(family, seed=1)
    choice = kt.choose_k(table)
    assert choice.k == k
    assert (choice.structure == "none") == (k == 1)
    assert not choice.wrong_shape
    assert (np.diff(choice.costs) <= 0).all()


@pytest.mark.parametrize("family", generated.AWKWARD)
def test_piled_up_values_are_not_groups(family):
    analysis = kt.analyze(generated.awkward(family, seed=1))
    assert analysis.structure == "none"
    assert analysis.k >= 2


@pytest.mark.parametrize("seed", range(4))
def test_one_count_among_noise_is_not_groups(seed):
    rng = np.random.default_rng(seed)
    table = np.column_stack([3 * rng.integers(3, size=900), rng.normal(size=(900, 2))])
    assert kt.choose_k(table).k == 1


def test_groups_that_several_ratings_share_are_found():
    rng = np.random.default_rng(0)
    moods = np.repeat([[2] * 8, [4] * 8], 200, axis=0)
    assert kt.choose_k(np.round(moods + rng.normal(0, 0.8, moods.shape)).clip(1, 5)).k == 2


def test_wide_noise_has_no_clusters():
    assert kt.choose_k(np.random.default_rng(0).normal(size=(200, 300))).k == 1


def test_a_wide_tables_gap_tells_groups_from_noise():
    noise = np.random.default_rng(0).normal(size=(600, 150))
    assert kt.choose_k(noise, k_max=4).picks["gap"] == 1
    assert kt.choose_k(noise + 2 * noise[:3].repeat(200, axis=0), k_max=4).picks["gap"] == 3


def test_the_search_widens_for_many_clusters():
    choice = kt.choose_k(blobs([40] * 30))
    assert (choice.k, choice.structure) == (30, "distinct")


def test_the_search_stops_once_it_cuts_real_clusters():
    rng = np.random.default_rng(0)
    table = 3 * rng.normal(size=(37, 20)).repeat(60, axis=0) + rng.normal(size=(37 * 60, 20))
    choice = kt.choose_k(table)
    assert (choice.k, len(choice.fits)) == (37, 40)


def test_the_recommendation_does_not_move_with_the_range():
    table = blobs([80, 60, 50, 40])
    assert {kt.choose_k(table, k_max=k_max).k for k_max in (4, 5, 9, 20, "auto")} == {4}


@pytest.mark.parametrize("sizes", [[8, 8], [4, 4, 4, 4], [6, 5, 5]])
def test_sixteen_rows(sizes):
    assert kt.choose_k(blobs(sizes, apart=25)).k == len(sizes)


@pytest.mark.parametrize("outliers", [[[900, 900]], [[300, 0], [301, 1], [300, 2], [-500, 80]]])
def test_a_handful_of_outliers_is_not_a_cluster(outliers):
    table = np.vstack([blobs([100, 100, 100]), outliers])
    model = kt.KMeans(random_state=0).fit(table)
    assert model.choice_.strays.tolist() == list(range(300, len(table)))
    assert np.bincount(model.labels_[:300]).tolist() == [100, 100, 100]
    assert (model.predict(table) == model.labels_).all()
    assert model.inertia_ == pytest.approx(-model.score(table))


def test_the_sample_holds_a_rare_cluster():
    choice = kt.choose_k(blobs([60_000, 60_000, 40], apart=40))
    assert choice.sampled
    assert (choice.sample >= 120_000).sum() >= 30
    assert choice.k == 3


@pytest.mark.parametrize("distinct", [1, 2, 3])
def test_the_sweep_stops_at_the_distinct_rows(distinct):
    choice = kt.choose_k(np.repeat(np.eye(3)[:distinct], 20, axis=0), k_max=10)
    assert len(choice.fits) == distinct


@pytest.mark.parametrize("metric", ["cosine", "manhattan", "kl", "emd"])
def test_the_choice_follows_the_metric(metric):
    rng = np.random.default_rng(0)
    table = rng.poisson(np.repeat(5 + 60 * np.repeat(np.eye(3), 3, axis=1), 100, axis=0))
    choice = kt.choose_k(table, metric=metric)
    assert choice.k == 3
    assert choice.picks["gap"] is None
    assert choice.notes["gap"] == f"undefined for the {metric} metric"


def test_sparse_rows():
    assert kt.choose_k(sparse.csr_array(blobs([60, 60, 60], columns=30))).k == 3


@pytest.mark.parametrize("make", [make_moons, lambda *a, **k: make_circles(*a, factor=0.4, **k)])
def test_curved_shapes_get_a_warning(make):
    analysis = kt.analyze(make(800, noise=0.04, random_state=0)[0])
    assert any("HDBSCAN" in warning for warning in analysis.warnings)


def test_stability_tells_real_clusters_from_arbitrary_slices():
    assert min(kt.analyze(blobs([100, 100, 100])).stability.values()) > 0.95
    slices = kt.analyze(np.random.default_rng(0).normal(size=(300, 8)), k=5)
    assert max(slices.stability.values()) < 0.6
    assert any("resampled" in warning for warning in slices.warnings)


def test_each_plot_marks_its_own_pick():
    choice = kt.choose_k(blobs([50, 50, 50]))
    for name in ("elbow", "silhouette", "gap", "calinski_harabasz", "information_loss"):
        ax = getattr(kt.plots, name)(choice, kt.plots.style.blank_axes())
        assert ax.lines[1].get_xdata() == [choice.picks[name]]
    rows = kt.plots.silhouette_rows(choice, kt.plots.style.blank_axes())
    assert len(rows.collections) == 3
    splits = kt.plots.splits(choice, kt.plots.style.blank_axes())
    assert len(splits.collections[-1].get_offsets()) == 7


@pytest.mark.parametrize(("agreement", "k"), [(0.85, 3), (0, 1)])
def test_a_few_categories_form_groups_only_if_they_agree(agreement, k):
    rng = np.random.default_rng(0)
    classes = np.arange(300)[:, None] % 3
    answers = np.where(rng.random((300, 4)) < agreement, classes, rng.integers(3, size=(300, 4)))
    assert kt.analyze(np.array(["red", "green", "blue"])[answers]).recommended_k == k


def test_a_wide_tables_sample_is_large_enough_to_show_touching_groups():
    X = np.random.default_rng(0).normal(size=(6_000, 300))
    X[:, :4] += 2.9 * np.eye(4)[np.arange(len(X)) % 4]
    assert kt.choose_k(X, k_max=6).k == 4


def test_two_sure_groups_are_not_split_by_chance_dips():
    for seed in range(12):
        values = np.random.default_rng(seed).random((40, 1)) + 3 * (np.arange(40) % 2)[:, None]
        assert kt.choose_k(values).k == 2
