"""Ways to choose starting centres. Each takes rows, k and a random generator."""

from collections.abc import Callable
from functools import partial

import numpy as np

from kmeans_toolkit.engine.compiling import kernel
from kmeans_toolkit.engine.lloyd import lloyd
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.errors import InputError

Start = Callable[[Rows, int, np.random.Generator], np.ndarray]

_STRIDE = 256  # rows whose odds are added at once
_POWER_STEPS = 30  # a split needs only a rough axis


def draw(odds: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Row numbers drawn with replacement, in proportion to `odds`."""
    return _draw(odds, np.sort(rng.random(count)))


def plus_plus(rows: Rows, k: int, rng: np.random.Generator, greedy: bool = True) -> np.ndarray:
    """k-means++: draw each centre by its cost so far. Greedy draws a few and keeps the best."""
    trials = 2 + int(np.log(k)) if greedy else 1
    closest, odds, chosen = np.full(rows.count, np.inf), rows.weights.copy(), []
    for number in range(k):
        candidates = draw(odds, trials if number else 1, rng)
        costs = rows.costs_under(rows.take(candidates), closest, k)
        best = _choose_candidate(costs, rows.weights, closest, odds)
        chosen.append(candidates[best])
    return rows.take(chosen)


def random_rows(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    """Forgy's method: k different rows."""
    shares = rows.weights / rows.weights.sum() if rows.weighted else None
    return rows.take(rng.choice(rows.count, k, replace=False, p=shares))


def random_partition(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    """Split the rows at random into k groups, and start from their centres."""
    labels = np.zeros(rows.count, np.int32)
    dealt = rng.permutation(np.flatnonzero(rows.weights))
    labels[dealt] = np.arange(len(dealt)) % k
    return rows.metric.centres(rows, labels, k)


def random_range(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    """Points anywhere between each column's least and greatest value."""
    low, high = rows.data.min(axis=0), rows.data.max(axis=0)
    if rows.is_sparse:
        low, high = low.toarray().ravel(), high.toarray().ravel()
    return rows.metric.project(rng.uniform(low, high, (k, rows.columns)))


def farthest_first(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    """Gonzalez's maxmin: after a random row, always the row farthest from the centres so far."""
    closest = np.where(rows.weights > 0, np.inf, 0)
    chosen = [draw(rows.weights.copy(), 1, rng)[0]]
    for _ in range(k - 1):
        np.minimum(closest, rows.costs(rows.take(chosen[-1:]))[0], out=closest)
        chosen.append(closest.argmax())
    return rows.take(chosen)


def parallel_plus_plus(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    """k-means||: draw 2k candidates in each of five rounds, then cluster the candidates."""
    closest, odds, drawn = np.full(rows.count, np.inf), rows.weights.copy(), []
    for count in [1] + [2 * k] * 5:
        drawn.append(draw(odds, count, rng))
        np.minimum(closest, rows.nearest(rows.take(drawn[-1])).cost, out=closest)
        odds = closest * rows.weights
    candidates = np.unique(np.concatenate(drawn))
    support = np.bincount(rows.labels(rows.take(candidates)), rows.weights, len(candidates))
    summary = rows.subset(candidates, support)
    if summary.distinct(k) < k:
        return plus_plus(rows, k, rng)
    return lloyd(summary.run(), plus_plus(summary, k, rng)).centres


def pca_split(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    """PCA-Part: keep halving the costliest group across its principal axis. Not random."""
    labels = np.zeros(rows.count, np.int32)
    for new in range(1, k):
        costs = rows.own_costs(rows.metric.centres(rows, labels, new), labels)
        live = np.bincount(labels, rows.weights > 0) > 1
        worst = np.argmax(np.where(live, np.bincount(labels, costs * rows.weights), -1))
        members = np.flatnonzero((labels == worst) & (rows.weights > 0))
        beyond = _along_main_axis(rows.subset(members)) > 0
        labels[members[beyond] if 0 < beyond.sum() < len(members) else members[:1]] = new
    return rows.metric.centres(rows, labels, k)


def _along_main_axis(rows: Rows) -> np.ndarray:
    """Each row's place on the first principal axis, by power iteration, which suits sparse rows."""
    shares = rows.weights / rows.weights.sum()
    mean = shares @ rows.data
    axis = rows.take([rows.costs(rows.metric.project(mean[None].copy()))[0].argmax()])[0] - mean
    for _ in range(_POWER_STEPS):
        places = rows.data @ axis - mean @ axis
        axis = (shares * places) @ rows.data - (shares @ places) * mean
        axis /= np.linalg.norm(axis) or 1
    return places


def from_labels(rows: Rows, k: int, labels: np.ndarray) -> np.ndarray:
    groups, codes = np.unique(labels, return_inverse=True)
    if len(labels) != rows.count or len(groups) != k or not np.bincount(codes, rows.weights).all():
        raise InputError(
            f"init has {len(labels):,} labels in {len(groups):,} groups. Give one label for each "
            f"of the {rows.count:,} rows, in {k} groups that have weight, or {k} rows of centres."
        )
    return rows.metric.centres(rows, codes.astype(np.int32), k)


STARTS: dict[str, Start] = {
    "k-means++": plus_plus,
    "k-means++-plain": partial(plus_plus, greedy=False),
    "k-means||": parallel_plus_plus,
    "random": random_rows,
    "random-partition": random_partition,
    "random-range": random_range,
    "farthest-first": farthest_first,
    "pca-split": pca_split,
}


def is_random(start: Start) -> bool:
    """Whether a named start varies with the generator, so that another try can do better."""
    return start is not pca_split


@kernel
def _draw(odds: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """The rows at which the running total of `odds` passes each of these rising fractions of it."""
    # Totals of strides add up with vector instructions; a running total over every row would not.
    strides = np.zeros((len(odds) + _STRIDE - 1) // _STRIDE)
    whole = 0.0
    for stride in range(len(strides)):
        total = 0.0
        for row in range(stride * _STRIDE, min((stride + 1) * _STRIDE, len(odds))):
            total += odds[np.uintp(row)]
        strides[stride] = total
        whole += total
    drawn = np.zeros(len(fractions), np.intp)
    stride, passed = 0, 0.0
    for number in range(len(fractions)):
        target = fractions[number] * whole
        while stride < len(strides) - 1 and passed + strides[stride] <= target:
            passed += strides[stride]
            stride += 1
        total = passed
        for row in range(stride * _STRIDE, min((stride + 1) * _STRIDE, len(odds))):
            if odds[row] > 0:
                drawn[number] = row
                total += odds[row]
                if total > target:
                    break
    return drawn


@kernel
def _choose_candidate(
    costs: np.ndarray, weights: np.ndarray, closest: np.ndarray, odds: np.ndarray
) -> int:
    """Pick the candidate that leaves the least cost, and lower `closest` and `odds` to match."""
    best, best_total = 0, np.inf
    for candidate in range(len(costs)):
        total = 0.0
        for row in range(len(closest)):
            total += weights[row] * min(closest[row], costs[candidate, row])
        if total < best_total:
            best, best_total = candidate, total
    for row in range(len(closest)):
        closest[row] = min(closest[row], costs[best, row])
        odds[row] = closest[row] * weights[row]
    return best
