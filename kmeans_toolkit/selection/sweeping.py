"""One fit at each k, on one set of rows, shared by every criterion."""

from collections.abc import Callable, Sequence

import numpy as np

from kmeans_toolkit.engine.coresets import coreset
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.refinement import add_centres
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.engine.seeding import plus_plus
from kmeans_toolkit.engine.threads import Item, Result, each

SEARCH = Search(most_swaps=5)
FIRST_RANGE = 12
_LONG_PASS = 100_000  # nanoseconds: about what the Python around a pass takes
_FAR = 3  # times the distance within which nine in ten rows lie from their centres
_MOST_STRAYS = 0.15  # with a larger share of rows in handfuls, the table is merely sparse
_STRAY_ROUNDS = 4
_TELLING_COLUMNS = 50  # these mostly tell all rows apart, and spare sorting a wide table
_NO_CHANCE = 0.05  # the expected number of pairs of rows that are equal by chance


def sample_of(rows: Rows, most: int, rng: np.random.Generator) -> tuple[np.ndarray, Rows]:
    """The rows that have weight or, past `most`, a weighted sample that holds every cluster."""
    numbers = np.flatnonzero(rows.weights)
    if len(numbers) > most:
        numbers, weights = coreset(rows, plus_plus(rows, FIRST_RANGE, rng, greedy=False), most, rng)
        return numbers, rows.subset(numbers, weights)
    return numbers, rows if len(numbers) == rows.count else rows.subset(numbers)


def each_fit(task: Callable[[Item], Result], items: Sequence[Item], work: float) -> list[Result]:
    """`each`, for fits in which a pass over the rows takes `work` nanoseconds.

    Short passes leave a fit mostly in Python, where threads would only hold each other up.
    """
    return each(task, items) if work >= _LONG_PASS else [task(item) for item in items]


def fit_at(rows: Rows, k: int, seed: int) -> Fit:
    """Each k has its own random stream, so that its fit does not depend on the sweep's range."""
    return SEARCH.fit(rows, k, np.random.default_rng([seed, k]))


def widen(rows: Rows, fits: list[Fit], k_max: int, seed: int) -> list[Fit]:
    """`fits`, which start at k=1, carried on to `k_max`. The cost never rises with k."""
    widened = list(fits)
    ks = range(len(fits) + 1, k_max + 1)
    for fit in each_fit(lambda k: fit_at(rows, k, seed), ks, rows.work(k_max)):
        if widened:
            rng = np.random.default_rng([seed, fit.k])
            grown = SEARCH.settle(rows, add_centres(rows, widened[-1], 1, rng))
            fit = min(fit, grown, key=lambda candidate: candidate.inertia)
        widened.append(fit)
    return widened


def fewest_members(rows: int) -> int:
    """Fewer rows than this are a handful, and never a cluster."""
    return int(np.clip(rows // 25 + 2, 3, 11))


def find_strays(rows: Rows, fit: Fit) -> np.ndarray:
    """Which rows sit in handfuls, far outside every proper cluster of a fine fit."""
    proper = np.bincount(fit.labels, rows.weights > 0) >= fewest_members(rows.count)
    suspects = ~proper[fit.labels]
    if not suspects.any() or suspects.mean() > _MOST_STRAYS:
        return np.zeros(rows.count, bool)
    found = rows.nearest(fit.centres[proper])
    usual = np.quantile(found.cost[~suspects], 0.9)
    return suspects & (found.cost > usual * _FAR ** (1 + rows.metric.squared)) & (usual > 0)


def find_strays_in_rounds(rows: Rows, seed: int) -> np.ndarray:
    """Set far rows aside in rounds, since the farthest can hide others."""
    stray = np.zeros(rows.count, bool)
    for _ in range(_STRAY_ROUNDS):
        kept = np.flatnonzero(~stray)
        rest = rows.subset(kept)
        k = rest.distinct(min(FIRST_RANGE, max(2, rest.count // (3 * fewest_members(rest.count)))))
        if not (found := find_strays(rest, fit_at(rest, k, seed))).any():
            break
        stray[kept[found]] = True
    return stray


def originals(rows: Rows) -> np.ndarray:
    """For each row, the number of the first row of which it is a copy, or else its own.

    Equal rows are copies only where the columns take so many values that chance would not make two
    rows equal. A table with no more kinds of row than a sweep has clusters is left alone.
    """
    own = np.arange(rows.count)
    if rows.is_sparse:
        return own
    if len(_kinds(rows.data[:, :: rows.columns // _TELLING_COLUMNS + 1])[0]) == rows.count:
        return own
    first, kinds = _kinds(rows.data)
    if not FIRST_RANGE < len(first) < rows.count:
        return own
    pairs, chances = len(first) * (len(first) - 1), {}
    for column in rows.data[first].T:
        _, ranks, counts = np.unique(column, return_inverse=True, return_counts=True)
        if len(counts) > 1:  # columns in the same or the opposite order are one measure
            order = min(ranks.tobytes(), (len(counts) - 1 - ranks).tobytes())
            chances[order] = counts @ (counts - 1) / pairs
    # In one measure alone, every repeated value would look like a copy.
    are_copies = len(chances) > 1 and pairs / 2 * np.prod([*chances.values()]) < _NO_CHANCE
    return first[kinds] if are_copies else own


def _kinds(data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each kind, and each row's kind."""
    data = np.ascontiguousarray(data + 0.0)  # -0.0 becomes 0.0
    whole_rows = data.view(f"V{data[0].nbytes}").ravel()
    return np.unique(whole_rows, return_index=True, return_inverse=True)[1:]
