"""The engine as a scikit-learn estimator."""

from dataclasses import replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from kmeans_toolkit.engine.inputs import to_count, to_generator, to_rows, to_start
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.metrics import find_metric
from kmeans_toolkit.engine.rows import Metric, Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.engine.seeding import is_random
from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.spark import is_spark

_ALGORITHMS = ("auto", "lloyd", "hamerly")
_IDLE = np.random.default_rng(0)  # for fits that draw nothing; seeding one outlasts a small fit


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """k-means clustering of numbers, taken as they are.

    Parameters
    ----------
    n_clusters : int or "auto"
        The number of clusters, or "auto" for that of `choose_k`.
    metric : str or Metric
        "euclidean", "cosine", "manhattan", "kl", "emd", "iou", or an object with the methods
        `distance(rows, centres)` and `centre(rows, weights)`.
    init : str or array
        "k-means++", "k-means++-plain", "k-means||", "random", "random-partition", "random-range",
        "farthest-first", "pca-split", an array of centres, or a label for each row.
    n_init : int or "auto"
        The number of starts. "auto" is ten for a random start that is not refined, else one.
    refine : bool or "auto"
        Whether to search on from Lloyd's result. "auto" does, unless `init` is an array.
    algorithm : str
        "lloyd" computes every distance; "hamerly" skips those that the triangle inequality rules
        out; "auto" skips where the metric allows. The labels are the same.
    max_iter, tol : int, float
        Lloyd stops when no label changes, after `max_iter` updates, or when the centres' squared
        moves sum to at most `tol` times the columns' mean variance.
    random_state : int or Generator, optional
        Fixes the random draws.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, n_clusters_
        The best clustering found.
    n_iter_, converged_, skipped_
        Of the last Lloyd run over all rows. `skipped_` is the share of distances that it never
        computed.
    choice_ : Choice
        With n_clusters="auto", the evidence for the number of clusters.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> model = kt.KMeans(2, init=[[0.0], [10.0]]).fit([[0.0], [1.0], [9.0], [10.0]])
    >>> model.labels_.tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        metric: Any = "euclidean",
        init: Any = "k-means++",
        n_init: int | Literal["auto"] = "auto",
        refine: bool | Literal["auto"] = "auto",
        algorithm: str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.refine = refine
        self.algorithm = algorithm
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or Spark DataFrame
            Numbers. Of a Spark DataFrame that has MLlib's `features` vectors, only those are
            used.
        y : None
            Ignored.
        sample_weight : array or str, optional
            A weight for each row; on Spark, a column's name.

        Returns
        -------
        KMeans
            The fitted estimator.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> fit = kt.KMeans(2, init=[[0], [10]]).fit([[0], [2], [8], [10]])
        >>> fit.cluster_centers_.tolist()
        [[1.0], [9.0]]
        """
        search = self._search()
        if is_spark(X):
            return self._fit_on_spark(X, sample_weight, search)
        rows = to_rows(X, self.metric, sample_weight)
        if self.algorithm == "hamerly" and not rows.run().bounded:
            raise InputError(
                "algorithm='hamerly' needs dense rows and a metric that obeys the triangle "
                "inequality. Use algorithm='auto'."
            )
        draws = search.refine or isinstance(self.init, str)
        rng = to_generator(self.random_state) if draws or self.random_state is not None else _IDLE
        k, choice = self._cluster_count(rows, rng)
        fit = search.fit(rows, k, rng) if choice is None else choice.fit(rows, k, search, rng)
        self.__dict__.pop("feature_names_in_", None)
        if type(X) is np.ndarray:  # scikit-learn's checks outlast a small fit
            self.n_features_in_ = rows.columns
        else:
            validate_data(self, X, skip_check_array=True)
        return self._keep(fit, rows.metric, choice)

    def _fit_on_spark(self, X: Any, weight: Any, search: Search) -> Self:
        from kmeans_toolkit.spark.numbers import fit_numbers
        from kmeans_toolkit.spark.vectors import unpack_vectors

        given = not isinstance(self.init, str)
        if given and np.ndim(self.init) == 1:
            raise InputError("On Spark, init cannot be a label for each row. Give k centres.")
        if self.algorithm == "hamerly":
            raise InputError("algorithm='hamerly' cannot run on Spark. Use algorithm='auto'.")
        rng, metric, choice = to_generator(self.random_state), find_metric(self.metric), None
        plain = given and not search.refine

        def start(sample: Rows) -> np.ndarray:
            nonlocal choice
            k, choice = self._cluster_count(sample, rng)
            if plain:
                return search.start(sample, k, rng)
            fit = choice.fit(sample, k, search, rng) if choice else search.fit(sample, k, rng)
            return fit.centres

        seed = None if plain else int(rng.integers(2**31))
        X, elements = unpack_vectors(X)
        kept = [*elements, weight] if isinstance(weight, str) else elements
        unused = [name for name in X.columns if elements and name not in kept]
        numbers, fit = fit_numbers(X.drop(*unused), weight, metric, search, start, seed)
        self.feature_names_in_ = np.array(numbers.features, object)
        self.n_features_in_ = len(numbers.features)
        labels = numbers.labelled(X, fit.centres).drop(*elements)
        return self._keep(replace(fit, labels=labels), metric, choice)

    def _keep(self, fit: Fit, metric: Metric, choice: Any) -> Self:
        self.__dict__.pop("choice_", None)
        if choice is not None:
            self.choice_ = choice
        self.cluster_centers_ = metric.restore(fit.centres)
        self.labels_, self.inertia_, self.n_clusters_ = fit.labels, fit.inertia, fit.k
        self.n_iter_, self.converged_, self.skipped_ = fit.n_iter, fit.converged, fit.skipped
        self._fitted = self.cluster_centers_.copy(), fit.centres
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The number of each row's nearest centre. A Spark DataFrame gains a `cluster` column.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or Spark DataFrame
            With the columns that were fitted.

        Returns
        -------
        ndarray
            Counted from 0.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> fit = kt.KMeans(2, init=[[0], [10]]).fit([[0], [2], [8], [10]])
        >>> fit.predict([[3], [7]]).tolist()
        [0, 1]
        """
        centres = self._centres()
        if is_spark(X):
            from kmeans_toolkit.spark.numbers import Numbers
            from kmeans_toolkit.spark.vectors import unpack_vectors

            X, elements = unpack_vectors(X)
            features = list(getattr(self, "feature_names_in_", elements or X.columns))
            if features[0] in elements:  # all of them, so that longer vectors are refused
                features = elements
            numbers = Numbers(features, None, find_metric(self.metric))
            return numbers.labelled(X, centres).drop(*elements)
        return self._rows(X).labels(centres)

    def transform(self, X: Any) -> np.ndarray:
        """Each row's distance to each centre.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            With the columns that were fitted.

        Returns
        -------
        ndarray
            Rows by clusters.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> fit = kt.KMeans(2, init=[[0], [10]]).fit([[0], [2], [8], [10]])
        >>> fit.transform([[3]]).tolist()
        [[2.0, 6.0]]
        """
        centres = self._centres()
        rows = self._rows(X)
        costs = rows.costs(centres).T
        return np.sqrt(costs, out=costs) if rows.metric.squared else costs

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of these rows.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            With the columns that were fitted.
        y : None
            Ignored.
        sample_weight : array, optional
            A weight for each row.

        Returns
        -------
        float
            Higher is better.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> fit = kt.KMeans(2, init=[[0], [10]]).fit([[0], [2], [8], [10]])
        >>> float(fit.score([[3]]))
        -4.0
        """
        centres = self._centres()
        rows = self._rows(X, sample_weight)
        return -rows.total(rows.nearest(centres).cost)

    def _rows(self, X: Any, weights: Any = None) -> Rows:
        if is_spark(X):
            raise InputError("Only fit and predict take a Spark DataFrame. Give rows in memory.")
        rows = to_rows(X, self.metric, weights)
        plain = type(X) is np.ndarray and not hasattr(self, "feature_names_in_")
        if not plain or rows.columns != getattr(self, "n_features_in_", None):
            validate_data(self, X, reset=False, skip_check_array=True)  # outlasts a small job
        return rows

    def _centres(self) -> np.ndarray:
        """The centres as the metric takes them: to the last bit, unless the user has set others."""
        if not hasattr(self, "_fitted"):
            check_is_fitted(self, "cluster_centers_")
        elif np.array_equal(self._fitted[0], self.cluster_centers_):
            return self._fitted[1]
        return find_metric(self.metric).prepare(np.array(self.cluster_centers_, float, order="C"))

    def _search(self) -> Search:
        if self.algorithm not in _ALGORITHMS:
            raise unknown("algorithm", self.algorithm, _ALGORITHMS)
        if self.refine not in ("auto", True, False):
            raise InputError(f"refine cannot be {self.refine!r}. Give True, False or 'auto'.")
        if not isinstance(self.tol, (float, int, Real)) or not 0 <= self.tol < np.inf:
            raise InputError(f"tol cannot be {self.tol!r}. Give a number from 0.")
        start, named = to_start(self.init), isinstance(self.init, str)
        refine = named if self.refine == "auto" else bool(self.refine)
        varies = named and is_random(start)
        auto_restarts = 10 if varies and not refine else 1
        restarts = auto_restarts if self.n_init == "auto" else to_count("n_init", self.n_init)
        return Search(
            start=start,
            restarts=restarts if varies or refine else 1,
            refine=refine,
            bounded=self.algorithm != "lloyd",
            max_iter=to_count("max_iter", self.max_iter),
            tol=float(self.tol),
        )

    def _cluster_count(self, rows: Rows, rng: np.random.Generator) -> tuple[int, Any]:
        """k, and the evidence for it if it was chosen here."""
        if self.n_clusters != "auto":
            return to_count("n_clusters", self.n_clusters), None
        if not isinstance(self.init, str):
            given = self.init if np.ndim(self.init) == 2 else np.unique(self.init)
            return np.shape(given)[0], None
        from kmeans_toolkit.selection.choice import choose

        choice = choose(rows, "auto", rng)
        return choice.k, choice

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = find_metric(self.metric).takes_sparse
        return tags
