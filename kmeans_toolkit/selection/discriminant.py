"""Tell known clusters apart from a few columns: choose the columns, then weigh them."""

import warnings
from collections.abc import Sequence

import numpy as np

_RIDGE = 1e-3  # of a column's variance, so that one that never varies within clusters can be used
_MOST_CANDIDATES = 100  # of a wider table, those that differ most between clusters are tried
_INVERSE_PENALTY = 3.0  # a light one: clusters have sharp borders, not noisy ones
_STANDARD_ERRORS = 2  # McNemar's test, at about the 5% level
_NEVER = -50.0  # the score of a cluster without rows; the best of the others is never below 0


def forward_selection(
    blocks: Sequence[np.ndarray], labels: np.ndarray, count: int, masses: np.ndarray | None = None
) -> list[int]:
    """Add, each time, the block that most lowers a linear discriminant's Brier score.

    That score moves with every row, so it is a steadier guide than the count of right answers.

    Parameters
    ----------
    blocks : sequence of ndarray
        For each question, rows × columns: one for a number, and a flag for each of a category's.
    labels : ndarray
        Each row's cluster.
    count : int
        How many to choose.
    masses : ndarray, optional
        How much each row counts; above zero.

    Returns
    -------
    list of int
        Positions in `blocks`, in the order in which they were chosen.
    """
    labels, share = np.unique(labels, return_inverse=True)[1], _shares(masses, len(labels))
    members = (labels == np.arange(labels.max() + 1)[:, None]).astype(float)
    shares = members @ share
    averaging = members * share / shares[:, None]
    left = {at: _standardised(block, share) for at, block in enumerate(blocks)}
    between = {at: (shares @ (averaging @ block) ** 2).max() for at, block in left.items()}
    tried = sorted(left, key=lambda at: -between[at])[: max(_MOST_CANDIDATES, count)]
    left = {at: left[at] for at in tried}
    scores, chosen = np.log(shares)[:, None], list[int]()

    def with_block(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores if it were added, and its whitened deviations from the clusters' means."""
        means = averaging @ block
        deviations = block - means[labels]
        whiten = _whitening(deviations, share)
        means = means @ whiten
        gain = means @ (block @ whiten).T - (means**2).sum(axis=1, keepdims=True) / 2
        return scores + gain, np.stack([block, deviations]) @ whiten

    def brier(at: int) -> float:
        chances = with_block(left[at])[0]
        chances = np.exp(chances - chances.max(axis=0))
        return float(np.square(chances / chances.sum(axis=0) - members).sum(axis=0) @ share)

    while left and len(chosen) < count:
        chosen.append(min(left, key=brier))
        scores, (added, deviations) = with_block(left.pop(chosen[-1]))
        for block in left.values():  # keep only what the chosen blocks do not already tell
            block -= added @ (deviations.T * share @ block)
    return chosen


def linear_scores(
    rows: np.ndarray, labels: np.ndarray, k: int, masses: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (columns × k) and constants, of which the highest score wins.

    They are the sum of a linear discriminant's and a multinomial logistic regression's. The first
    needs fewer rows if clusters are normal; the second is right for slices of one cloud too, and
    stands alone where it clearly places more rows, as it does with answers of yes and no.
    """
    from sklearn.linear_model import LogisticRegression

    present, labels = np.unique(labels, return_inverse=True)
    share = _shares(masses, len(labels))
    sizes = np.bincount(labels, share)
    weights, constants = np.zeros((rows.shape[1], k)), np.full(k, _NEVER)
    standard = _standardised(rows, share)
    means = _means(standard, labels, share)
    whiten = _whitening(standard - means[labels], share)
    slopes = means @ whiten @ whiten.T
    terms = np.column_stack([slopes, np.log(sizes) - (slopes * means).sum(axis=1) / 2])
    if len(present) > 1:
        # It warns of tiny clusters and of stopping early. The agreement shows what either costs.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            fit = LogisticRegression(C=_INVERSE_PENALTY).fit(standard, labels, share * len(share))
        logistic = np.zeros_like(terms)  # of two clusters, only the second has weights
        logistic[-len(fit.coef_) :] = np.column_stack([fit.coef_, fit.intercept_])
        terms += logistic
        alone, summed = (
            (standard @ each[:, :-1].T + each[:, -1]).argmax(axis=1) == labels
            for each in (logistic, terms)
        )
        gains = share * alone - share * summed
        if gains.sum() > _STANDARD_ERRORS * np.linalg.norm(gains):
            terms = logistic
    terms -= terms.mean(axis=0)
    weights[:, present] = terms[:, :-1].T / _spreads(rows)[:, None]
    constants[present] = terms[:, -1] - share @ rows @ weights[:, present]
    return weights, constants


def as_map_and_centres(
    weights: np.ndarray, constants: np.ndarray, rows: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Axes (columns × axes) and centres, such that the nearest centre has the highest score.

    The centres lie as near the clusters' means as that allows, so distances keep a meaning. Every
    row is zero on the last axis, on which each centre stands off by what its constant needs.
    """
    present, labels = np.unique(labels, return_inverse=True)
    share = _shares(None, len(labels))
    means, spreads = _means(rows, labels, share), _spreads(rows)
    whiten = _whitening((rows - means[labels]) / spreads, share) / spreads[:, None]
    directions = np.linalg.solve(whiten, weights)
    basis = np.linalg.svd(directions, full_matrices=False)[0][:, : len(constants) - 1]
    axes, centres = whiten @ basis, directions.T @ basis
    targets, own = means @ axes, centres[present]
    stretch = np.linalg.norm(targets - targets.mean(axis=0)) or 1.0
    stretch /= np.linalg.norm(own - own.mean(axis=0)) or 1.0
    centres = stretch * centres + (targets - stretch * own).mean(axis=0)
    offsets = -2 * stretch * constants - (centres**2).sum(axis=1)
    heights = np.sqrt(offsets - offsets.min())
    return np.column_stack([axes, np.zeros(len(axes))]), np.column_stack([centres, heights])


def _shares(masses: np.ndarray | None, count: int) -> np.ndarray:
    """Each row's share of the whole."""
    return np.full(count, 1 / count) if masses is None else masses / masses.sum()


def _means(rows: np.ndarray, labels: np.ndarray, share: np.ndarray) -> np.ndarray:
    members = share * (labels == np.arange(labels.max() + 1)[:, None])
    return members @ rows / members.sum(axis=1, keepdims=True)


def _spreads(rows: np.ndarray) -> np.ndarray:
    return np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1)


def _standardised(rows: np.ndarray, share: np.ndarray) -> np.ndarray:
    return (rows - share @ rows) / _spreads(rows)


def _whitening(deviations: np.ndarray, share: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh(deviations.T * share @ deviations)
    return axes / np.sqrt(variances + _RIDGE)
