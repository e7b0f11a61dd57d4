import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from kmeans_toolkit.explain import explain_clusters
from kmeans_toolkit.preparation.roles import Column
from kmeans_toolkit.wording import Notation, percent, spoken
from tests.explain.examples import columns_of, explained, shoppers

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")


def names_of(explanation):
    return [cluster.name for cluster in explanation.clusters]


def test_profiles_are_means_in_the_tables_units_without_missing_cells():
    frame, labels = shoppers()
    frame.loc[::7, "income"] = np.nan
    explanation = explained(frame, labels)
    expected = frame[["income", "visits", "height"]].groupby(labels).mean()
    np.testing.assert_allclose(explanation.profiles, expected)
    assert [cluster.size for cluster in explanation.clusters] == [150, 100, 50]


def test_weights_act_like_repeated_rows():
    frame, labels = shoppers()
    weights = np.arange(300) % 3 + 1
    weighted = explained(frame, labels, weights=weights)
    repeated = explained(frame.loc[frame.index.repeat(weights)], labels.repeat(weights))
    pd.testing.assert_frame_equal(weighted.profiles, repeated.profiles)
    pd.testing.assert_series_equal(weighted.separation, repeated.separation)
    assert weighted.clusters[0].share == pytest.approx(repeated.clusters[0].share)


def test_separation_is_the_share_of_variance_between_clusters():
    frame, labels = shoppers()
    between = frame["income"].groupby(labels).transform("mean").var() / frame["income"].var()
    separation = explained(frame, labels).separation
    assert separation["income"] == pytest.approx(between)
    assert separation.index[-1] == "height"


def test_names_and_sentences_say_what_differs():
    explanation = explained(*shoppers())
    assert names_of(explanation)[::2] == ["Low income, more visits", "High income, no visits"]
    assert "mid-range income" in names_of(explanation)[1].lower()
    richest = explanation.clusters[2]
    assert richest.traits[1].sentence.startswith("visits 0 against 1")
    assert richest.descriptors[0].sentence == "plan is gold: 92% against 15% overall"
    assert all(t.column != "height" for c in explanation.clusters for t in c.traits)


def test_given_names_follow_cluster_numbers_and_are_not_reused():
    frame, labels = shoppers()
    taken = "High income, no visits"
    explanation = explained(frame, np.array([0, 9, 2, 40])[labels], names={9: taken})
    assert list(explanation.profiles.index) == [2, 9, 40]
    assert explanation.clusters[1].name == taken
    assert len(set(names_of(explanation))) == 3


def test_one_far_row_does_not_make_a_cluster_high():
    frame, labels = shoppers()
    frame.loc[0, "height"] = 1e9
    assert "height" not in [trait.column for trait in explained(frame, labels).clusters[0].traits]


def test_totals_are_only_for_amounts():
    frame, labels = shoppers()
    frame["visits_per_day"] = frame["visits"] / 30
    (total,) = explained(frame, labels).clusters[0].totals
    assert total.column == "visits"
    assert total.share == pytest.approx(frame["visits"][:150].sum() / frame["visits"].sum())


def test_a_flag_is_quoted_by_those_who_have_it_and_copies_are_said_once():
    frame, labels = shoppers()
    frame["churn"] = frame["left"] = np.where(labels == 1, "No", "Yes")
    said = [trait.sentence for trait in explained(frame, labels).clusters[0].descriptors]
    assert "churn is Yes: 0% against 50% overall" in said
    assert not any("left" in sentence for sentence in said)


@pytest.mark.parametrize("role", ["descriptor", "feature", "label"])
def test_a_value_that_few_rows_share_is_never_named(role):
    frame, labels = shoppers()
    labels[-4:] = 4
    explanation = explained(frame, labels, {"plan": role})
    table = explanation.confusion.table if role == "label" else explanation.profiles
    assert "secret" not in repr(explanation.clusters) + table.to_string()
    assert "person-" not in repr(explanation)


def test_show_rows_names_the_nearest_and_farthest():
    frame = pd.DataFrame({"id": list("abcdefg"), "x": [0.0, 4.2, 5, 5.5, 6.1, 7, 8]})
    (cluster,) = explained(frame, [1] * 7, show_rows=True).clusters
    assert (cluster.typical, cluster.outlying) == (("c", "d", "b"), ("a", "g", "f"))
    assert (cluster.name, cluster.traits, cluster.rule) == ("All rows", (), None)


def test_one_column_is_cut_at_round_numbers_into_exact_rules():
    values = np.arange(500) + 0.37
    explanation = explained(pd.DataFrame({"x": values}), np.arange(500) // 10 + 1)
    assert explanation.breaks == tuple(range(10, 500, 10))
    assert explanation.clusters[20].rule.text == "x above 200 but at most 210"
    assert len(set(names_of(explanation))) == 50
    assert all("x" in name.lower().split() for name in names_of(explanation))


def test_confusion_matches_scikit_learn_and_skips_blank_labels():
    frame, labels = shoppers()
    frame.loc[:9, "plan"] = None
    confusion = explained(frame, labels, {"plan": "label"}).confusion
    assert confusion.table.loc["other"].tolist() == [0, 0, 4]
    assert confusion.purity == pytest.approx(286 / 290)
    expected = adjusted_rand_score(frame["plan"][10:], labels[10:])
    assert confusion.adjusted_rand == pytest.approx(expected)


def test_a_measured_label_is_cut_into_bands_in_order():
    table = explained(*shoppers(), {"height": "label"}).confusion.table
    assert len(table) == 5 and table.to_numpy().sum() == 300
    assert table.index[0].startswith("up to") and table.index[-1].startswith("over")


def test_the_projection_is_pca_and_its_sample_holds_a_rare_cluster():
    rng = np.random.default_rng(1)
    points = rng.normal(size=(30_000, 3)) * [3, 2, 1]
    frame, labels = pd.DataFrame(points, columns=list("abc")), np.r_[2, np.ones(29_999, int)]
    explanation = explain_clusters(
        frame, columns_of(frame), labels, points, "abc", distances=labels, names={}, rng=rng
    )
    pca, projection = PCA(2).fit(points), explanation.projection
    np.testing.assert_allclose(projection.explained, pca.explained_variance_ratio_)
    np.testing.assert_allclose(projection.points, pca.transform(explanation.sample.to_numpy()))
    assert len(explanation.sample) < 3000 and 2 in explanation.sample.index
    assert explanation.sample_weights.sum() == pytest.approx(30_000)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.integers(3, 80), st.integers(1, 6), st.integers(-100, 100))
def test_whatever_is_said_is_true_of_the_rows(seed, rows, k, power):
    rng = np.random.default_rng(seed)
    labels = rng.integers(1, k + 1, rows)
    frame = pd.DataFrame(
        {
            "a": rng.normal(labels) * 10.0**power,
            "b": np.where(rng.random(rows) < 0.3, np.nan, rng.poisson(labels % 3)),
            "c": np.where(labels == 1, np.nan, 0.1),
            "d": np.where(rng.random(rows) < labels / k, "x", "y"),
        }
    )
    explanation = explained(frame, labels, {"d": "feature"})
    assert len(set(names_of(explanation))) == len(set(labels))
    tests = {"above": pd.Series.gt, "at most": pd.Series.le, "is": pd.Series.eq}
    for cluster in explanation.clusters:
        members = labels == cluster.number
        for trait in cluster.traits:
            cells = frame[trait.column]
            cells = cells if trait.category is None else cells == trait.category
            assert trait.inside == pytest.approx(cells[members].mean(), rel=1e-9, abs=0)
            if trait.direction in ("high", "low"):
                assert (trait.inside > cells.mean()) == (trait.direction == "high")
        if rule := cluster.rule:
            met = np.all([tests[c.test](frame[c.column], c.value) for c in rule.conditions], axis=0)
            assert rule.precision == pytest.approx(members[met].mean())
            assert rule.coverage == pytest.approx(met[members].mean())


def test_wording():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == [
        "0%", "<1%", "50%", ">99%", "100%",
    ]  # fmt: skip
    assert [Notation(-2).write(value) for value in (72_934, 304.4, np.nan)] == [
        "72,900",
        "304",
        "–",
    ]
    assert Notation(1, positive=True).write(0.004) == "0.004"
    assert Notation(8, spread=0.1).write(0.04071808) == "0.04072"
    assert [spoken(name) for name in ("NumWebVisits", "GDP (USD)", "CASH_ADVANCE")] == [
        "web visits", "GDP", "cash advance",
    ]  # fmt: skip


def test_numbers_held_as_objects_are_plotted_and_flags_are_named_by_presence():
    frame = pd.DataFrame({"x": np.arange(20).astype(object), "wings": np.arange(20) < 10})
    columns = Column("x", "feature", "number", ""), Column("wings", "feature", "category", "")
    labels, points, rng = np.repeat([1, 2], 10), frame.to_numpy(float), np.random.default_rng(0)
    explanation = explain_clusters(
        frame, columns, labels, points, list(frame), distances=labels, names={}, rng=rng
    )
    assert sorted(explanation.sample["x"]) == list(range(20))
    assert names_of(explanation) == ["With wings, low x", "Without wings, high x"]
