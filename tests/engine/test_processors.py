"""The vector kernels, compiled for each kind of processor that this machine can stand in for."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite import binding

from kmeans_toolkit.engine.simd import PAIR_WIDTH

# A processor's name and features for numba, and the int16 pairs that it takes at once.
BRANCHES = {
    "generic": ("generic", [], 0),
    "AVX2": ("haswell", ["avx2", "fma"], 8),
    "AVX-512": ("skylake-avx512", ["avx2", "fma", "avx512f", "avx512bw"], 16),
}
SCRIPT = """
import numpy as np
from kmeans_toolkit.engine import simd
from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.lloyd import lloyd
from tests.engine import naive

for columns in (3, 45):  # narrower and wider than a transposed square
    X = np.random.default_rng(0).normal(size=(301, columns))
    centres, labels, cost = naive.lloyd(X, X[:13])[-1]
    plain, coded = to_rows(X), to_rows(X)
    coded.encode()
    assert bool(len(coded.codes.pairs)) == bool(simd.PAIR_WIDTH)
    np.testing.assert_allclose(plain.costs(centres).T, naive.squared(X, centres), atol=1e-9)
    for rows in (plain, coded):
        fit = lloyd(rows.run(), X[:13])
        assert (fit.labels == labels).all() and np.isclose(fit.inertia, cost, rtol=1e-10)
print(simd.PAIR_WIDTH)
"""


@pytest.mark.parametrize("branch", BRANCHES)
def test_each_branch_follows_the_reference(branch, tmp_path):
    processor, features, pair_width = BRANCHES[branch]
    if features and not (
        platform.machine() in ("x86_64", "AMD64")
        and all(binding.get_host_cpu_features().get(name) for name in features)
    ):
        pytest.skip(f"this processor cannot execute {branch}")
    target = {
        "NUMBA_CPU_NAME": processor,
        "NUMBA_CPU_FEATURES": ",".join(f"+{name}" for name in features),
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        env=os.environ
        | ({} if pair_width == PAIR_WIDTH else target),  # its own is compiled already
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.stdout == f"{pair_width}\n", done.stderr
