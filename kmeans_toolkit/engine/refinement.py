"""Escape the local optimum in which Lloyd's algorithm stops."""

from collections.abc import Callable

import numpy as np

from kmeans_toolkit.engine.codes import Codes
from kmeans_toolkit.engine.compiling import kernel
from kmeans_toolkit.engine.distances import squared_distance
from kmeans_toolkit.engine.euclidean import EuclideanRows
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.scoring import bracket_costs, encode, room_to_bracket
from kmeans_toolkit.engine.seeding import draw
from kmeans_toolkit.engine.simd import PAIR_WIDTH
from kmeans_toolkit.errors import TooFewRows

RunLloyd = Callable[[np.ndarray], Fit]  # runs Lloyd from these centres

MOST_ADDED = 5  # centres in one round of breathing
_LEAST_GAIN = 1e-4  # the least relative gain that counts as progress
_WORTH_HARTIGAN = 1.05  # single-row moves seldom gain more than this
_MOST_SWEEPS = 10  # of single-row moves, before Lloyd's algorithm runs again


def breathe(rows: Rows, fit: Fit, run_lloyd: RunLloyd, spare: int, rng: np.random.Generator) -> Fit:
    """Fritzke's breathing k-means: add centres where the error is greatest, drop the least useful.

    After a round that gains nothing, the next adds one fewer. `spare` caps the extra centres.
    """
    depth = min(MOST_ADDED, fit.k, spare)
    latest = fit
    while depth:
        try:
            enlarged = run_lloyd(add_centres(rows, latest, depth, rng))
        except TooFewRows:  # the spare rows differ only by rounding
            depth -= 1
            continue
        latest = run_lloyd(_drop_centres(rows, enlarged.centres, depth))
        depth -= not latest.inertia < fit.inertia * (1 - _LEAST_GAIN)
        fit = min(fit, latest, key=lambda candidate: candidate.inertia)
    return fit


def add_centres(rows: Rows, fit: Fit, count: int, rng: np.random.Generator) -> np.ndarray:
    """The fit's centres, and a row from each of the `count` clusters with the greatest error."""
    costs = rows.own_costs(fit.centres, fit.labels) * rows.weights
    worst = np.argsort(-np.bincount(fit.labels, costs), kind="stable")[:count]
    added = [draw(costs * (fit.labels == cluster), 1, rng)[0] for cluster in worst]
    return np.vstack([fit.centres, rows.take(added)])


def _drop_centres(rows: Rows, centres: np.ndarray, count: int) -> np.ndarray:
    found = rows.nearest(centres)
    utility = np.bincount(found.labels, (found.runner_up - found.cost) * rows.weights)
    kept, spared = np.ones(len(centres), bool), set()
    for cluster in np.argsort(utility, kind="stable"):
        if count and cluster not in spared:
            kept[cluster] = False
            count -= 1
            # Two close centres each look useless while the other is there: drop only one.
            apart = rows.metric.distance(centres, centres[[cluster]])[:, 0]
            spared.add(np.where(kept, apart, np.inf).argmin())
    return centres[kept]


def random_swap(
    rows: Rows, fit: Fit, run_lloyd: RunLloyd, trials: int, rng: np.random.Generator
) -> Fit:
    """Fränti's random swap: move a centre or two onto other rows, and keep any better result."""
    odds = rows.own_costs(fit.centres, fit.labels) * rows.weights if trials else np.empty(0)
    for _ in range(trials):
        centres = fit.centres.copy()
        moving = rng.permutation(fit.k)[: rng.integers(1, 3)]
        centres[moving] = rows.take(draw(odds, len(moving), rng))
        trial = run_lloyd(centres)
        if trial.inertia != fit.inertia and trial.inertia < fit.inertia * _WORTH_HARTIGAN:
            trial = hartigan_moves(rows, trial, run_lloyd, rounds=1)
        if trial.inertia < fit.inertia:
            fit, odds = trial, rows.own_costs(trial.centres, trial.labels) * rows.weights
    return fit


def hartigan_moves(rows: Rows, fit: Fit, run_lloyd: RunLloyd, rounds: int = 3) -> Fit:
    """Hartigan's moves: move single rows where that lowers the cost, with both centres updated."""
    if not isinstance(rows, EuclideanRows) or rows.metric.name != "euclidean":
        return fit
    for _ in range(rounds):
        centres, labels = rows.metric.centres(rows, fit.labels, fit.k), fit.labels.copy()
        masses = np.bincount(labels, rows.weights)
        movable, origin = _movable(rows, fit, masses), rows.codes.origin.astype(np.float64)
        coded = rows.codes.arrays, Codes.of(centres, origin, fit.k).arrays, origin
        if not _move_rows(rows.data, rows.weights, movable, centres, masses, labels, *coded):
            break
        fit = min(fit, run_lloyd(centres), key=lambda candidate: candidate.inertia)
    return fit


def _movable(rows: Rows, fit: Fit, masses: np.ndarray) -> np.ndarray:
    """The rows near enough to a boundary that moving them might pay."""
    found = rows.nearest(fit.centres)
    leeway = 1 + 4 * rows.weights / masses.min()
    return np.flatnonzero((found.runner_up < found.cost * leeway) & (rows.weights > 0))


@kernel
def _move_rows(
    data: np.ndarray,
    weights: np.ndarray,
    movable: np.ndarray,
    centres: np.ndarray,
    masses: np.ndarray,
    labels: np.ndarray,
    coded_rows: tuple[np.ndarray, np.ndarray],
    coded_centres: tuple[np.ndarray, np.ndarray],
    origin: np.ndarray,
) -> bool:
    """Move rows while that pays. Codes, if the rows have any, only spare exact distances."""
    k, (codes, lengths) = len(centres), coded_centres
    clusters, bracket = room_to_bracket(k)
    changed = False
    for _ in range(_MOST_SWEEPS):
        moves = 0
        for row in movable:
            weight, old = weights[row], np.intp(labels[row])
            if masses[old] <= weight * (1 + 1e-6):
                continue
            saving = (
                squared_distance(data, row, centres, old) * masses[old] / (masses[old] - weight)
            )
            new, price = old, saving * (1 - 1e-9)
            if PAIR_WIDTH and len(origin):
                bracket_costs(coded_rows, row, coded_centres, clusters, k, bracket)
            for cluster in range(k):
                least = bracket[0, cluster] * masses[cluster]
                if cluster == old or least > price * (masses[cluster] + weight):
                    continue
                cost = squared_distance(data, row, centres, cluster) * masses[cluster]
                if cost < price * (masses[cluster] + weight):
                    new, price = np.intp(cluster), cost / (masses[cluster] + weight)
            if new == old:
                continue
            masses[old] -= weight
            masses[new] += weight
            for column in range(data.shape[1]):
                value = data[row, column]
                centres[old, column] -= (value - centres[old, column]) * weight / masses[old]
                centres[new, column] += (value - centres[new, column]) * weight / masses[new]
            if PAIR_WIDTH and len(origin):
                for one in (slice(old, old + 1), slice(new, new + 1)):
                    encode(centres[one], origin, codes[one].view(np.int16), lengths[one])
            labels[row] = new
            moves += 1
        if not moves:
            break
        changed = True
    return changed
