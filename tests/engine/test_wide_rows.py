"""The int16 codes, and the bounds built on them, spare distances and change no result."""

import numba
import numpy as np
import pytest

from kmeans_toolkit.engine.codes import Codes
from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.lloyd import lloyd
from kmeans_toolkit.engine.refinement import hartigan_moves
from kmeans_toolkit.engine.scoring import bracket_costs, room_to_bracket
from kmeans_toolkit.engine.simd import PAIR_WIDTH
from tests.engine import naive

KINDS = ["groups", "ties", "far origin", "one wild row", "tiny", "mixed sizes", "along a line"]
needs_codes = pytest.mark.skipif(not PAIR_WIDTH, reason="this processor keeps no codes")


def table(kind, columns=141):
    rng = np.random.default_rng(0)
    X = naive.blobs(1500, columns, groups=20, spread=0.3)
    return {
        "ties": X.round(),
        "far origin": X + 4096,
        "one wild row": np.vstack([X[:1] * 1e25, X]),
        "tiny": X * 1e-25,
        "mixed sizes": X * 10.0 ** rng.integers(-3, 4, size=(1500, 1)),
        "along a line": X + rng.uniform(0, 200, size=(1500, 1)),  # int16 leaves many in doubt
    }.get(kind, X)


def coded(X):
    rows = to_rows(X)
    rows.encode()
    return rows


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("columns", [45, 141])  # without and with Elkan's bounds
@pytest.mark.parametrize("kind", KINDS)
def test_screening_in_int16_changes_no_label(kind, columns, dtype):
    X = table(kind, columns).astype(dtype)
    start = X[:21].astype(float)
    first, second = lloyd(to_rows(X).run(bounded=False), start), lloyd(coded(X).run(), start)
    assert (first.labels == second.labels).all()
    assert (first.n_iter, first.inertia) == (second.n_iter, second.inertia)


@needs_codes
@pytest.mark.parametrize("kind", ["groups", "along a line"])
def test_elkans_bounds_hold_at_every_pass_and_spare_distances(kind):
    X = table(kind)

    def check(centres, run):
        distances = np.sqrt(naive.squared(X, centres))
        assert (run.labels == distances.argmin(axis=1)).all()
        if run.passes > 1:
            travel, own = run._travel[0, :21].astype(float), run.labels[:, None] == np.arange(21)
            assert (run._bounds[:, :21] - travel <= distances)[~own].all()
            assert (run._bounds[:, -1] + travel[run.labels] >= distances[own]).all()

    fit = lloyd(coded(X).run(), X[:21], watch=check)
    assert fit.skipped > lloyd(to_rows(X).run(), X[:21]).skipped


@numba.njit
def bracket_all(rows, centres, k):
    clusters, costs = room_to_bracket(k)
    found = np.empty((2, len(rows[0]), k))
    for row in range(len(rows[0])):
        bracket_costs(rows, row, centres, clusters, k, costs)
        for cluster in range(k):
            found[0, row, cluster], found[1, row, cluster] = costs[0, cluster], costs[1, cluster]
    return found


def brackets(X, centres):
    origin = np.zeros(X.shape[1])
    rows, coded = (Codes.of(points, origin, len(points)).arrays for points in (X, centres))
    return bracket_all(rows, coded, len(centres))


@needs_codes
@pytest.mark.parametrize("columns", [3, 141])
@pytest.mark.parametrize("kind", KINDS)
def test_every_cost_lies_in_its_bracket(kind, columns):
    X = table(kind, columns)
    centres = np.vstack([X[:18], -X[:2], 0 * X[:1]])
    (least, most), exact = brackets(X, centres), naive.squared(X, centres)
    assert (least <= exact).all() and not (most < exact).any()


@needs_codes
def test_a_bracket_is_tight_between_long_rows_that_lie_close():
    X = table("groups") + 1000
    least, most = brackets(X, X[:21])
    assert (most - least).max() < 1e-5 * (X**2).sum(axis=1).max()


@needs_codes
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", KINDS)
def test_seeding_gets_every_cost_that_is_under_its_cap(kind, metric):
    rows = to_rows(table(kind), metric)
    centres, caps = rows.take(np.arange(1, 6)), rows.costs(rows.take(np.arange(6, 12))).min(axis=0)
    capped, exact = rows.costs_under(centres, caps, k=100), rows.costs(centres)
    np.testing.assert_allclose(np.minimum(capped, caps), np.minimum(exact, caps), rtol=1e-12)
    assert np.isinf(capped).any() or kind == "tiny"


@pytest.mark.parametrize("kind", ["groups", "ties", "far origin"])
def test_codes_change_none_of_hartigans_moves(kind):
    X = table(kind)
    settled = lloyd(to_rows(X).run(), X[:21])
    first, second = (
        hartigan_moves(rows, settled, lambda centres: lloyd(to_rows(X).run(bounded=False), centres))
        for rows in (to_rows(X), coded(X))
    )
    assert first.inertia < settled.inertia
    assert (first.labels == second.labels).all()
