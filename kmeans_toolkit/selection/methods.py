"""The methods that `method` names. Each fits the rows, and knows how to refit a resample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import Options
from kmeans_toolkit.selection import exemplars
from kmeans_toolkit.selection.choice import Choice
from kmeans_toolkit.selection.stability import measure_stability
from kmeans_toolkit.wording import Unit

_STABILITY_ROWS = 3_000
_MEDOID_STABILITY_ROWS = 600


@dataclass(frozen=True, eq=False)
class Fitted:
    fit: Fit
    stability: Callable[[np.ndarray, int, int], np.ndarray]  # of the sample's labels, k and a seed
    exemplars: np.ndarray | None = None  # the placed rows that are the centres
    steps: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Method:
    """Whichever method finds the centres, a row then belongs to the nearest."""

    label: str
    finds_k = False
    learns_distance = False
    prefers_gower = False

    def check(self, options: Options) -> None:
        if options.preference is not None:
            raise InputError(
                "preference applies only to affinity propagation. Set method to affinity."
            )

    def fit(
        self, rows: Rows, k: int, choice: Choice, options: Options, rng: np.random.Generator
    ) -> Fitted:
        raise NotImplementedError


class KMeans(Method):
    label, learns_distance = "k-means", True

    def fit(
        self, rows: Rows, k: int, choice: Choice, options: Options, rng: np.random.Generator
    ) -> Fitted:
        as_told = options.k != "auto" and options.scale not in ("auto", "robust")
        if as_told or k > len(choice.fits):
            choice = replace(choice, strays=choice.strays[:0])
        unit, count = Unit.of(options.unit), len(choice.strays)
        step = (
            f"{count:,} far-out {unit.one if count == 1 else unit.many} joined the nearest "
            "cluster, but had no say in where the centres lie."
        )
        return Fitted(
            choice.fit(rows, k, Search(), rng),
            choice.learner.stability
            if choice.learner and choice.split
            else partial(measure_stability, choice.sample_rows, most_rows=_STABILITY_ROWS),
            steps=(step,) if count else (),
        )


class Medoids(Method):
    label, prefers_gower = "k-medoids", True

    def fit(
        self, rows: Rows, k: int, choice: Choice, options: Options, rng: np.random.Generator
    ) -> Fitted:
        chosen = exemplars.medoids(rows, k, rng)
        return _around(rows, choice, options, chosen, exemplars.MEDOID_ROWS)


class AffinityPropagation(Method):
    label, finds_k = "affinity propagation", True

    def check(self, options: Options) -> None:
        if options.k != "auto":
            raise InputError(
                "Affinity propagation finds its own k. Drop k, and steer with preference."
            )

    def fit(
        self, rows: Rows, k: int, choice: Choice, options: Options, rng: np.random.Generator
    ) -> Fitted:
        found = exemplars.propagate(rows, options.preference, rng)
        if found.converged:
            return _around(rows, choice, options, found.exemplars, exemplars.AFFINITY_ROWS)
        failure = (
            "Affinity propagation did not converge on any exemplars, so these clusters come from "
            "k-means instead. Try another preference."
        )
        return replace(KMeans().fit(rows, k, choice, options, rng), warnings=(failure,))


METHODS = {"kmeans": KMeans(), "medoids": Medoids(), "affinity": AffinityPropagation()}


def _around(rows: Rows, choice: Choice, options: Options, chosen: np.ndarray, most: int) -> Fitted:
    """Exemplars are refitted by k-medoids: at a fixed k, it has the aim that the methods share."""
    fit = exemplars.fit_around(rows, chosen)
    if len(np.unique(fit.labels)) < fit.k:
        raise InputError(f"The rows are too alike for {fit.k} clusters. Choose a smaller k.")
    method, unit = METHODS[options.method].label, Unit.of(options.unit)
    steps = [f"The clusters come from {method}, so each centre is one of the {unit.many}."]
    if rows.count > most:
        steps.append(
            f"The centres were chosen among a weighted summary of at most {unit.count(most)}, and "
            f"every {unit.one} was then given the nearest."
        )
    stability = partial(
        measure_stability, choice.sample_rows, most_rows=_MEDOID_STABILITY_ROWS, refit=_medoids
    )
    return Fitted(fit, stability, chosen, tuple(steps))


def _medoids(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    return rows.take(exemplars.medoids(rows, k, rng))
