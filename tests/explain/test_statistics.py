"""Statistics of batches add up to those of the whole table."""

import operator
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from kmeans_toolkit.explain import explain_clusters
from kmeans_toolkit.explain.categories import Categories
from kmeans_toolkit.explain.confusion import adjusted_rand
from kmeans_toolkit.explain.membership import Membership
from kmeans_toolkit.explain.statistics import Frequencies, Moments
from tests.explain.examples import columns_of, shoppers


def in_batches(frame, labels, weights, size):
    numbers = np.unique(labels)

    def total(task, columns):
        parts = []
        for start in range(0, len(frame), size):
            rows = np.arange(start, min(start + size, len(frame)))
            members = Membership(numbers, rows, labels[rows] - 1, weights[rows])
            parts.append(task(frame.iloc[rows][list(dict.fromkeys(columns))], members))
        return reduce(operator.add, parts)

    return total


@pytest.mark.parametrize("label", ["plan", "height", "joined"])
def test_batches_that_lack_whole_clusters_give_the_same_explanation(label):
    frame, labels = shoppers()
    frame.loc[:60, "income"] = np.nan
    frame["joined"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(300) * 4, "D")
    weights = np.random.default_rng(0).integers(0, 4, 300).astype(float)
    columns = columns_of(frame, **{"plan": "feature", label: "label"})

    def explain(total):
        return explain_clusters(
            frame,
            columns,
            labels,
            frame[["visits"]].to_numpy(float),
            ["visits"],
            distances=np.zeros(300),
            weights=weights,
            names={},
            total=total,
            rng=np.random.default_rng(0),
        )

    whole, added = explain(None), explain(in_batches(frame, labels, weights, 35))
    for name in ("profiles", "deviations", "known"):
        pd.testing.assert_frame_equal(getattr(added, name), getattr(whole, name), rtol=1e-12)
    pd.testing.assert_frame_equal(added.confusion.table, whole.confusion.table)
    assert all(cluster.rule for cluster in whole.clusters)
    assert [(c.name, c.rule) for c in added.clusters] == [(c.name, c.rule) for c in whole.clusters]


@pytest.mark.parametrize(("origin", "unit"), [(1e9, 1), (0, 1e200), (0, 1e-200)])
def test_moments_keep_their_digits_across_batches(origin, unit):
    noise = np.random.default_rng(0).normal(size=200) * np.repeat([1, 9], 100)
    batches = [*np.split((origin + noise) * unit, 2), np.full(100, np.nan)]
    members = Membership.of(np.ones(100), None)
    total = reduce(operator.add, (Moments.of_lines(batch[None], members)[0] for batch in batches))
    spread = np.sqrt(total.squares / total.masses) * total.unit
    assert spread / unit == pytest.approx(noise.std(), rel=1e-6)


def test_values_that_the_sample_lacked_are_pooled():
    classes = Categories.learn(pd.Series(["a", "b"]))
    cells = pd.Series(["a"] * 6 + ["b"] * 5 + ["c"] * 7 + [None])
    counts = Frequencies.of(cells, classes, Membership.of(np.ones(19), None)).counts
    pooling = classes.pool_rare(counts[0])
    assert pooling.levels == ("a", "b", "other")
    assert pooling.pooled(counts).tolist() == [[6, 5, 7]]


@pytest.mark.parametrize(("classes", "clusters"), [(1, 1), (1, 3), (4, 3), (500, 2)])
def test_the_adjusted_rand_index_is_scikit_learn_s(classes, clusters):
    first = np.random.default_rng(0).integers(classes, size=2_000)
    second = (first + np.arange(2_000) // 1_500) % clusters
    counts = pd.crosstab(first, second).to_numpy()
    assert adjusted_rand(counts) == pytest.approx(adjusted_rand_score(first, second))
