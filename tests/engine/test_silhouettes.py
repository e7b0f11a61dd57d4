import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_samples, silhouette_score

import kmeans_toolkit as kt
from kmeans_toolkit.selection.silhouette import row_silhouettes
from tests.engine import naive


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize(("rows", "columns"), [(7, 2), (16, 8), (333, 3), (900, 21)])
def test_many_labellings_match_scikit_learn(rows, columns, metric):
    X = naive.blobs(rows, columns)
    labelings = [naive.squared(X, X[:k]).argmin(axis=1) for k in range(2, 7)]
    labelings.append(np.array(["b", "a", "c"])[np.arange(rows) % 3])
    expected = [silhouette_score(X, labels, metric=metric) for labels in labelings]
    np.testing.assert_allclose(kt.silhouettes(X, labelings, metric), expected, atol=1e-9)


@pytest.mark.parametrize("form", [sparse.csr_array, np.float32, lambda X: X + 2**30])
def test_other_forms_of_the_same_rows(form):
    X, labels = np.round(naive.blobs(100)), np.arange(100) % 4
    assert kt.silhouettes(form(X), [labels])[0] == pytest.approx(silhouette_score(X, labels))


def test_a_row_alone_in_its_cluster_scores_zero():
    X, labels = naive.blobs(40), np.r_[7, np.arange(39) % 2]
    scores = row_silhouettes(X, labels)
    assert scores[0] == 0
    np.testing.assert_allclose(scores, silhouette_samples(X, labels), atol=1e-9)


def test_a_single_cluster_is_undefined_and_the_others_go_on():
    X, halves = naive.blobs(40), np.arange(40) % 2
    single, double = kt.silhouettes(X, [np.zeros(40), halves])
    assert np.isnan(single) and double == pytest.approx(silhouette_score(X, halves))


def test_identical_rows_score_zero():
    assert kt.silhouettes(np.ones((6, 2)), [[0, 0, 0, 1, 1, 1]])[0] == 0


def test_one_bare_labelling_is_explained():
    with pytest.raises(kt.InputError, match="list of labellings"):
        kt.silhouettes(naive.blobs(4), [0, 0, 1, 1])
