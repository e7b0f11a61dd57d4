"""A mixture of Student-t clusters that share one covariance, which is thus a linear map."""

from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.linear import widest_axes

_FREEDOM = 8  # degrees: tails long enough that a few far rows take no cluster
_STEPS = 15  # from a k-means start, later steps seldom move a row
_SETTLED = 1e-3  # gain in log likelihood for each row


@dataclass(frozen=True, eq=False)
class Mixture:
    labels: np.ndarray
    log_likelihood: float
    means: np.ndarray  # k × columns
    whitening: np.ndarray  # columns × columns: after it, each cluster is round

    @property
    def k(self) -> int:
        return len(self.means)

    @property
    def discriminants(self) -> np.ndarray:
        """Fisher's axes: the whitened directions in which the means differ, clearest first."""
        apart = (self.means - self.means.mean(axis=0)) @ self.whitening
        return self.whitening @ widest_axes(apart.T @ apart, max(self.k - 1, 1))[1]


def fit_mixture(points: np.ndarray, weights: np.ndarray, start: np.ndarray) -> Mixture | None:
    """Expectation-maximisation from the labels `start`. None if a cluster dies out.

    `weights` average 1. The covariance is shrunk towards a sphere, the more so the fewer rows there
    are for each column.
    """
    count, columns = points.shape
    shrinkage = min(columns / count, 1) ** 1.5
    across = np.ascontiguousarray(points.T)
    shares = (start == np.arange(start.max() + 1)[:, None]) * weights
    pulls, best = shares, -np.inf
    for _ in range(_STEPS):
        masses, sizes = pulls.sum(axis=1), shares.sum(axis=1)
        if sizes.min() < 1e-3:
            return None
        means = pulls @ points / masses[:, None]
        within = ((across * pulls.sum(axis=0)) @ points - (means.T * masses) @ means) / count
        variances, axes = np.linalg.eigh(within)
        variances += shrinkage * (variances.mean() - variances) + 1e-12
        if variances.min() <= 0:
            return None
        whitening = axes / np.sqrt(variances)
        white, centres = whitening.T @ across, means @ whitening
        # In place from here: the squared distances, then the densities.
        far = -2 * centres @ white
        far += np.einsum("ij,ij->j", white, white) + _FREEDOM
        far += np.einsum("ij,ij->i", centres, centres)[:, None]
        nearest = far.min(axis=0)
        shares = (nearest / far) ** ((_FREEDOM + columns) / 2)
        shares *= sizes[:, None] / count
        totals = shares.sum(axis=0)
        likelihood = weights @ (np.log(totals) - (_FREEDOM + columns) / 2 * np.log(nearest))
        likelihood -= count / 2 * np.log(variances).sum()
        shares *= weights / totals
        pulls = shares * (_FREEDOM + columns) / far
        if likelihood - best < _SETTLED * count:
            break
        best = likelihood
    return Mixture(shares.argmax(axis=0), float(likelihood), means, whitening)
