import json
import pickle
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.metrics import adjusted_rand_score

import kmeans_toolkit as kt
from benchmarks import hidden
from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.selection import learning, starts
from kmeans_toolkit.selection.evidence import Evidence
from kmeans_toolkit.selection.mixture import fit_mixture


def index(groups, analysis):
    return adjusted_rand_score(groups, analysis.labels)


@pytest.fixture(scope="module")
def two_of_twenty():
    rng, groups = np.random.default_rng(0), np.arange(600) % 3
    table = hidden.named(rng.normal(size=(600, 20)))
    table.iloc[:, :2] += np.array([[0, 0], [7, 0], [0, 7]])[groups]
    return table, groups, kt.analyze(table)


@pytest.mark.parametrize("family", hidden.HIDDEN)
def test_hidden_groups_are_found(family):
    table, groups = hidden.hidden_groups(family, seed=1)
    analysis = kt.analyze(table)
    assert analysis.structure != "none"
    assert analysis.k == groups.max() + 1
    assert index(groups, analysis) > 0.85


@pytest.mark.parametrize(
    ("family", "seed"),
    [
        *((family, 1) for family in hidden.CONTINUA),
        ("skewed factors", 215),  # a bend amid the rows opens a gap
        ("spend with zeros", 228),  # spread ties leave a trace of a dip
        ("spend with zeros", 242),  # a clear dip, but shallow
        ("five-point ratings", 1038),  # a clear, deep dip that the BIC does not bear out
        ("five-point ratings", 221),  # a deep dip, but no more than a search would find
    ],
)
def test_continua_are_not_carved_into_groups(family, seed):
    assert kt.analyze(hidden.continuum(family, seed)).structure == "none"


def test_the_likelihood_prefers_the_true_clusters():
    rng, groups = np.random.default_rng(0), np.arange(400) % 2
    points = rng.normal(size=(400, 2)) * [10, 1] + np.outer(groups - 0.5, [0, 8])
    right, wrong = (fit_mixture(points, np.ones(400), s) for s in (groups, 1 * (points[:, 0] > 0)))
    assert right.log_likelihood > wrong.log_likelihood
    across, up = abs(right.discriminants[:, 0])
    assert across < 0.05 * up


def test_even_one_bell_offers_a_start_for_two_clusters():
    points = ndtri((np.arange(400) + 0.5) / 400)[:, None]
    one = fit_mixture(points, np.ones(400), np.zeros(400, int))
    assert set(starts.split_start(points, one)) == {0, 1}


@pytest.mark.parametrize(
    ("k", "support", "counts"), [(2, 0.9, True), (8, 1.5, False), (8, 1.7, True)]
)
def test_slight_dips_must_be_stronger_among_more_clusters(monkeypatch, k, support, counts):
    learner = kt.analyze("iris", k_max=2).choice.learner
    for rule in ("_tells_much", "_improves"):
        monkeypatch.setattr(learner, rule, lambda *_: True)
    split = Mock(k=k, is_clear=False, reaches=lambda least: support >= least)
    assert learner._counts(split) == counts


def test_a_rare_third_value_shows_that_columns_are_not_flags():
    table = np.random.default_rng(0).integers(2, size=(200, 4)).astype(float)
    assert learning.Learner(Evidence(to_rows(table), 0), 1, False)._mostly_flags()
    table[-1] = 0.5
    assert not learning.Learner(Evidence(to_rows(table), 0), 1, False)._mostly_flags()


def test_a_split_beyond_the_sweep_is_learned_once(two_of_twenty, monkeypatch):
    learner = two_of_twenty[2].choice.learner
    first = learner.split_at(15)
    monkeypatch.setattr(learning, "fit_mixture", Mock(side_effect=AssertionError))
    assert learner.split_at(15) is first


def test_iris_has_three_groups_of_which_two_are_close():
    iris = load_iris()
    analysis = kt.analyze("iris")
    assert (analysis.k, analysis.structure, analysis.alternatives) == (3, "overlapping", (2,))
    assert index(iris.target, analysis) > 0.9
    assert analysis.relatives == (tuple(sorted(set(analysis.labels[50:]))),)
    assert kt.analyze("iris", k=3).labels.equals(analysis.labels)


@pytest.mark.parametrize("options", [{"scale": "robust"}, {"scale": "standard"}, {"k": 1}])
def test_other_scales_learn_nothing(options):
    analysis = kt.analyze("iris", **options)
    assert not analysis.model.distance.axes
    assert analysis.weighing is None


def test_the_plain_distance_stays_where_it_does_as_well():
    rng = np.random.default_rng(0)
    analysis = kt.analyze(
        hidden.named(12 * np.eye(3)[np.arange(300) % 3] + rng.normal(size=(300, 3)))
    )
    assert (analysis.k, analysis.model.distance.axes, analysis.relatives) == (3, (), ())


def test_a_continuum_is_not_cut_along_its_noise():
    assert not kt.analyze(hidden.continuum("normal factors", 2), k=4).model.distance.axes


def test_the_columns_that_made_the_groups_are_named(two_of_twenty):
    table, groups, analysis = two_of_twenty
    assert index(groups, analysis) > 0.98
    assert set(analysis.weighing.made) == set(table.columns[:2])
    assert set(analysis.weighing.set_aside) == set(table.columns[2:])


def test_diagnostics_are_in_the_learned_distance(two_of_twenty):
    table, _, analysis = two_of_twenty
    assert analysis.silhouette.mean > 0.6 > 0.2 > kt.analyze(table, scale="robust").silhouette.mean
    assert [analysis.choice.picks[rule] for rule in ("elbow", "silhouette", "gap")] == [3, 3, 3]
    assert analysis.choice.costs[2] == pytest.approx(analysis.inertia, rel=0.01)


def test_stability_relearns_the_distance(two_of_twenty, monkeypatch):
    analysis, fitted = two_of_twenty[2], []
    monkeypatch.setattr(learning, "fit_mixture", lambda *a: fitted.append(1) or fit_mixture(*a))
    model, choice = analysis.model, analysis.choice
    rows = model.metric.hold(model.metric.prepare(model.preparation.apply(two_of_twenty[0]).matrix))
    scores = choice.learner.stability(rows.labels(model.centres)[choice.sample], model.k, 0)
    assert len(fitted) >= 20
    assert scores.min() > 0.95


def test_the_order_of_columns_has_no_say():
    table = hidden.hidden_groups("12 correlated noise columns", 2)[0].round()
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.02)
    assert kt.analyze(table).labels.equals(kt.analyze(table.iloc[:, ::-1]).labels)


def test_a_saved_map_places_rows_as_the_analysis_did(two_of_twenty, tmp_path):
    table, _, analysis = two_of_twenty
    analysis.model.save(tmp_path / "model.json")
    model = kt.Model.load(tmp_path / "model.json")
    assert model == analysis.model
    assert model.predict(table).equals(analysis.labels)


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored["distance"]["axes"].pop(),
        lambda stored: stored["distance"]["axes"][0].pop(),
        lambda stored: stored["distance"].update(name="cosine"),
        lambda stored: stored["clusters"][0]["mapped"].pop(),
    ],
)
def test_a_damaged_map_is_refused(two_of_twenty, tmp_path, damage):
    damage(stored := json.loads(two_of_twenty[2].model.to_json()))
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(kt.InputError, match="damaged"):
        kt.Model.load(tmp_path / "model.json")


@pytest.mark.parametrize("dropped", [0, 3])
def test_numbers_carry_over_from_a_mapped_model(two_of_twenty, tmp_path, dropped):
    table, _, analysis = two_of_twenty
    analysis.model.save(tmp_path / "model.json")
    later = table[analysis.labels.ne(1) | (table.index % 2 == 0)].iloc[:, : 20 - dropped]
    again = kt.analyze(later, previous=tmp_path / "model.json")
    assert (again.labels == analysis.labels[later.index]).mean() > 0.98


def test_a_category_counts_by_its_evidence():
    rng, groups = np.random.default_rng(0), np.arange(600) % 2
    table = hidden.named(rng.normal(size=(600, 8)))
    table.iloc[:, 0] += 3 * groups
    table["plan"] = np.where(groups ^ (rng.random(600) < 0.05), "basic", "plus")
    for name in ("colour", "region", "shop"):
        table[name] = rng.choice(["north", "south", "east"], 600)
    analysis = kt.analyze(table, features=list(table))
    assert analysis.k == 2
    assert index(groups, analysis) > 0.88
    assert set(analysis.weighing.made) == {table.columns[0], "plan"}
    unseen = analysis.model.predict(table.assign(colour="mauve"))
    assert (unseen == analysis.labels).mean() > 0.98
    assert replace(analysis.model.distance, axes=()).unmapped().name == "prototypes"


@pytest.mark.parametrize("seed", range(4))
def test_forty_rows_show_two_plain_groups(seed):
    rng, groups = np.random.default_rng(seed), np.arange(40) % 2
    analysis = kt.analyze(hidden.named(rng.normal(size=(40, 4)) + np.outer(groups, [4, 4, 0, 0])))
    assert (analysis.k, analysis.structure == "none") == (2, False)


@pytest.mark.parametrize("decimals", [1, 6])
def test_copies_of_a_row_are_no_evidence(decimals):
    noise = np.random.default_rng(0).normal(size=(60, 4)).round(decimals)
    assert kt.analyze(hidden.named(noise.repeat(12, axis=0))).structure == "none"


def test_equal_answers_are_not_taken_for_copies():
    rng = np.random.default_rng(0)
    answers = np.eye(3).repeat(3, axis=1)[np.arange(300) % 3] != (rng.random((300, 9)) < 0.05)
    choice = kt.choose_k(answers * 1.0)
    assert (choice.k, len(choice.sample)) == (3, 300)


@pytest.mark.parametrize("west", [10, 179])
def test_places_are_compared_by_their_distance_on_the_ground(west):
    rng = np.random.default_rng(0)
    degrees = rng.normal(size=(400, 2)) * [3, 0.6] + [60, west + 1]
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    model = kt.analyze(pd.DataFrame(degrees, columns=["Lat", "Lng"]), k=2).model
    steps = pd.DataFrame({"Lat": [60, 61, 60], "Lng": [west, west, (west + 182) % 360 - 180]})
    here, north, east = model.preparation.apply(steps).matrix
    assert model.preparation.ground == ("Lat", "Lng")
    assert np.linalg.norm(north - here) == pytest.approx(np.linalg.norm(east - here), rel=0.03)


def test_groups_with_clear_but_shallow_dips_are_found_in_the_plain_distance():
    assert 7 <= kt.choose_k(load_digits().data).k <= 13


def test_a_trace_of_a_dip_chooses_the_segments():
    cancer = load_breast_cancer()
    assert (
        index(cancer.target, kt.analyze(pd.DataFrame(cancer.data, columns=cancer.feature_names)))
        > 0.65
    )


def test_several_dips_together_show_groups_that_none_would_alone():
    rng, sizes = np.random.default_rng(0), [80, 22, 22, 38, 38]
    corners = np.array([[0, 0], [-1, -1], [-1, 1], [1, -1], [1, 1]]).repeat(sizes, axis=0)
    table = corners + rng.normal(size=(200, 2)) * np.where(corners.any(axis=1), 0.36, 0.25)[:, None]
    analysis = kt.analyze(hidden.named(table))
    assert (analysis.k, analysis.structure) == (5, "overlapping")


def test_an_even_square_keeps_the_plain_distance_when_k_is_given():
    for seed in range(3):
        table = hidden.named(np.random.default_rng(seed).random((400, 2)))
        assert kt.analyze(table, k=4).weighing is None


def test_an_analysis_with_a_learned_distance_can_be_pickled(two_of_twenty):
    analysis = two_of_twenty[2]
    assert pickle.loads(pickle.dumps(analysis)).labels.equals(analysis.labels)


def test_a_few_rows_around_zero_take_no_logarithm():
    assert kt.analyze(hidden.named(np.array([[-0.5], [0.1], [6], [6.2], [12], [12.1]])), k=3).k == 3


def test_groups_under_a_size_factor_are_found_among_noise_columns():
    rng, kind = np.random.default_rng(0), np.arange(400) % 2
    sizes = np.outer(rng.normal(30, 6, 400), [1, 1.1, 0.5]) + np.outer(kind, [0, 2.5, -1.5])
    table = np.c_[sizes + rng.normal(0, 0.4, sizes.shape), rng.normal(size=(400, 10))]
    assert index(kind, kt.analyze(hidden.named(table))) > 0.95


def test_one_question_asked_twice_does_not_make_the_segments():
    rng = np.random.default_rng(0)
    answers = rng.normal(size=(1200, 10)) + 0.4 * rng.normal(size=(1200, 1)) > 0
    answers[:, 1] = answers[:, 0] ^ (rng.random(1200) < 0.18)
    analysis = kt.analyze(hidden.named(answers * 1))
    assert (analysis.structure, analysis.choice.supported_k) == ("none", None)
    assert analysis.k > 2


@pytest.mark.parametrize("columns", [[1], [1, -2], [1, 0]])
def test_repeated_values_of_one_measure_are_not_copies(columns):
    ages = (np.random.default_rng(0).normal(size=2000) * 5 + 22 * (np.arange(2000) % 2)).round()
    assert kt.choose_k(np.outer(ages, columns)).k == 2
