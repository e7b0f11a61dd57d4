"""The scikit-learn contract, and what goes in and comes out."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kmeans_toolkit as kt
from tests.engine import naive

X = np.round(naive.blobs(200, 4) * 10)
RANDOM_START = (
    "The check shuffles the weighted rows, so the same seed draws other starting rows, and the "
    "clusters get other numbers. From the same start, weights do equal repeated rows."
)
EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": RANDOM_START,
    "check_sample_weight_equivalence_on_sparse_data": RANDOM_START,
}


@parametrize_with_checks([kt.KMeans(3)], expected_failed_checks=lambda _: EXCEPTIONS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_under_clone_and_pickle():
    frame = pd.DataFrame(X, columns=list("abcd"))
    pipeline = make_pipeline(StandardScaler(), kt.KMeans(3, random_state=0))
    labels = pipeline.set_output(transform="pandas").fit_predict(frame)
    assert (clone(pipeline).fit_predict(frame) == labels).all()
    assert (pickle.loads(pickle.dumps(pipeline)).predict(frame) == labels).all()
    assert list(pipeline.transform(frame)) == ["kmeans0", "kmeans1", "kmeans2"]


def test_auto_finds_the_number_of_clusters():
    rows = np.eye(4).repeat(50, axis=0) * 12 + np.random.default_rng(0).normal(size=(200, 4))
    fit = kt.KMeans(random_state=0).fit(rows)
    assert fit.n_clusters_ == fit.choice_.k == 4 and fit.n_clusters == "auto"
    assert not hasattr(fit.set_params(n_clusters=2).fit(rows), "choice_")


def read_only(rows):
    rows.flags.writeable = False
    return rows


def with_repeated_entries(rows):
    halves = sparse.csr_array(rows / 2)
    parts = halves.data.repeat(2), halves.indices.repeat(2), halves.indptr * 2
    return sparse.csr_array(parts, shape=rows.shape)


FORMS = {
    "array": np.array,
    "list": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "nullable": lambda rows: pd.DataFrame(rows).astype("Int64"),
    "integer": lambda rows: rows.astype(np.int16),
    "float32": lambda rows: rows.astype(np.float32),
    "big-endian": lambda rows: rows.astype(">f8"),
    "read-only": read_only,
    "fortran": np.asfortranarray,
    "strided": lambda rows: rows.repeat(2, axis=1)[:, ::2],
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
    "coo": sparse.coo_array,
    "repeated-entries": with_repeated_entries,
}


def contents(rows):
    return pickle.dumps(rows.data if sparse.issparse(rows) else np.asarray(rows))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "kl"])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_input_gives_the_same_and_is_untouched(form, metric):
    given, start, weights = form(abs(X)), abs(X[:4]), np.arange(200.0)
    before = contents(given)
    fit = kt.KMeans(4, metric=metric, init=start).fit(given, sample_weight=weights)
    expected = clone(fit).fit(abs(X), sample_weight=weights).labels_
    assert (fit.labels_ == expected).all() and (fit.predict(given) == expected).all()
    assert contents(given) == before
    assert (start == abs(X[:4])).all() and (weights == np.arange(200)).all()


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize(
    ("form", "name"),
    [
        (np.array, "2"),
        (np.float32, "2"),
        (sparse.csr_array, "2"),
        (lambda rows: pd.DataFrame(rows, columns=list("abcd")), "'c'"),
    ],
)
def test_a_missing_or_infinite_value_names_its_column(form, name, value, word):
    faulty = X.copy()
    faulty[77, 2] = value
    for call in (kt.KMeans(2).fit, kt.KMeans(2).fit(form(X)).predict):
        with pytest.raises(kt.InputError, match=f"Column {name} holds {word}"):
            call(form(faulty))


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_a_text_column_is_named(dtype):
    frame = pd.DataFrame({"age": [1, 2, 3], "town": pd.Series(list("xyz"), dtype=dtype)})
    with pytest.raises(kt.InputError, match="Column 'town' is not numeric"):
        kt.KMeans(2).fit(frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters cannot be 0"),
        ({"n_clusters": 2.5}, "n_clusters cannot be 2.5"),
        ({"n_clusters": 10**12}, "200 distinct rows"),
        ({"n_init": True}, "n_init cannot be True"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": np.nan}, "tol"),
        ({"refine": "yes"}, "refine"),
        ({"algorithm": "loyd"}, "Did you mean 'lloyd'"),
        ({"metric": "cosin"}, "Did you mean 'cosine'"),
        ({"metric": "iou"}, "two columns"),
        ({"init": "kmeans++"}, "Did you mean 'k-means"),
        ({"init": X[:2]}, "Give 3 centres of 4 columns"),
        ({"init": [0, 1, 2]}, "one label for each"),
        ({"init": [[0, 1], [2]]}, "init"),
        ({"init": None, "n_clusters": "auto"}, "init"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_a_bad_argument_is_named(options, message):
    with pytest.raises(kt.InputError, match=message):
        kt.KMeans(**{"n_clusters": 3, **options}).fit(X)


@pytest.mark.parametrize("weights", [[1, 2], -np.ones(200), np.zeros(200), np.nan, "heavy"])
def test_bad_weights_are_refused(weights):
    with pytest.raises(kt.InputError, match="sample_weight"):
        kt.KMeans(3).fit(X, sample_weight=weights)


@pytest.mark.parametrize("rows", [[1, 2, 3], np.empty((0, 2)), np.ones((3, 2, 2)), [["a"], ["b"]]])
def test_what_is_not_a_table_of_numbers_gets_one_line(rows):
    with pytest.raises(kt.InputError) as caught:
        kt.KMeans(1).fit(rows)
    assert "\n" not in str(caught.value)


def test_centres_set_by_hand_are_used():
    with pytest.raises(NotFittedError):
        kt.KMeans(2).predict(X)
    fit = kt.KMeans(3).fit(X)
    fit.cluster_centers_[:] = X[:3]
    assert (fit.predict(X) == naive.squared(X, X[:3]).argmin(axis=1)).all()


def test_a_failed_fit_leaves_the_earlier_one_whole():
    fit = kt.KMeans(3).fit(X)
    with pytest.raises(kt.InputError):
        fit.fit(np.ones((5, 9)))
    assert (fit.predict(X) == fit.labels_).all()
    with pytest.raises(ValueError, match="features"):
        fit.predict(np.ones((5, 9)))
