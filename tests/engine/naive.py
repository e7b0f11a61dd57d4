"""Slow, obvious k-means, for the fast code to be tested against, and rows to try it on."""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist


def blobs(rows=300, columns=3, groups=5, seed=0, spread=3):
    rng = np.random.default_rng(seed)
    middles = rng.normal(0, spread, (groups, columns))
    return middles[rng.integers(groups, size=rows)] + rng.normal(size=(rows, columns))


def squared(rows, centres):
    return cdist(rows, centres, "sqeuclidean")


def mean(rows, weights):
    return np.average(rows, axis=0, weights=weights)


def median(rows, weights):
    """For whole-number weights."""
    return np.median(np.repeat(rows, weights.astype(int), axis=0), axis=0)


def lloyd(X, centres, weights=None, distance=squared, centre=mean, max_iter=300):
    """The centres, labels and cost after every assignment, until no label changes."""
    weights = np.ones(len(X)) if weights is None else weights
    steps = []
    for _ in range(max_iter + 1):
        costs = distance(X, centres)
        labels = costs.argmin(axis=1)
        steps.append((centres, labels, costs.min(axis=1) @ weights))
        if len(steps) > 1 and (labels == steps[-2][1]).all():
            break
        groups = [labels == cluster for cluster in range(len(centres))]
        centres = np.array([centre(X[group], weights[group]) for group in groups])
    return steps


def sse(X, labels, weights=None):
    weights = np.ones(len(X)) if weights is None else weights
    groups = [labels == cluster for cluster in np.unique(labels)]
    return sum(((X[g] - mean(X[g], weights[g])) ** 2).sum(axis=1) @ weights[g] for g in groups)


def least_sse_of_one_column(values, k, weights):
    """Try every way to cut the sorted values."""
    order, places = np.argsort(values), np.arange(len(values))
    return min(
        sse(values[order, None], np.searchsorted(cuts, places, side="right"), weights[order])
        for cuts in combinations(places[1:], k - 1)
    )
