"""Generated tables with a known number of clusters: 13 families, and awkward ones with none."""

import numpy as np
import pandas as pd

WITHOUT_CLUSTERS = ("gaussian", "uniform", "correlated", "log-normal", "heavy-tailed")
WITH_CLUSTERS = (
    "round",
    "touching",
    "unequal sizes",
    "unequal spreads",
    "correlated clusters",
    "heavy-tailed clusters",
    "groups of groups",
    "noise columns",
)
FAMILIES = WITHOUT_CLUSTERS + WITH_CLUSTERS
AWKWARD = ("small counts", "ratings", "spikes at zero", "filled cells", "a mix")


def generate(family: str, seed: int) -> tuple[np.ndarray, int]:
    """300 to 1,500 rows of 2 to 20 columns, and the true k."""
    rng = np.random.default_rng([seed, FAMILIES.index(family)])
    rows, columns = int(rng.integers(300, 1501)), int(rng.choice([2, 3, 4, 6, 10, 15, 20]))
    if family in WITHOUT_CLUSTERS:
        return _one_cloud(family, rows, columns, rng), 1

    k = int(rng.integers(2, 9))
    if family == "noise columns":
        columns = int(rng.integers(2, 7))
    apart = {"touching": 4.5, "unequal spreads": 9.0}.get(family, 7.0)
    if family == "groups of groups":
        outer, inner = int(rng.integers(2, 4)), 2
        inner += int(outer == 2 and rng.integers(3))
        k = outer * inner
        parents = spaced_centres(outer, columns, 30, rng)
        centres = np.vstack(
            [parent + spaced_centres(inner, columns, apart, rng) for parent in parents]
        )
    else:
        centres = spaced_centres(k, columns, apart, rng)
    shares = np.geomspace(1, 8 if family == "unequal sizes" else 1, k)
    labels = rng.choice(k, rows, p=shares / shares.sum())
    noise = rng.normal(size=(rows, columns))
    if family == "unequal spreads":
        noise *= np.linspace(0.5, 2, k)[labels, None]
    elif family == "correlated clusters":
        for cluster in range(k):
            turn = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
            noise[labels == cluster] @= np.geomspace(1.7, 0.4, columns)[:, None] * turn
    elif family == "heavy-tailed clusters":
        noise = rng.standard_t(4, size=noise.shape)
    table = centres[labels] + noise
    if family == "noise columns":
        table = np.hstack([table, rng.normal(size=(rows, 2 * columns))])
    return table, k


def awkward(family: str, seed: int) -> pd.DataFrame:
    """A table without groups whose values pile up, as real columns' do."""
    rng = np.random.default_rng([seed, 100 + AWKWARD.index(family)])
    rows, columns = int(rng.integers(300, 3001)), int(rng.choice([2, 3, 4, 6, 10]))
    shared = rng.choice([0, 0.5]) * rng.normal(size=(rows, 1))
    table = {}
    for column, hidden in enumerate((shared + rng.normal(size=(rows, columns))).T):
        kind = rng.choice([*AWKWARD[:-1], "plain"]) if family == "a mix" else family
        if kind == "small counts":
            values = rng.poisson(rng.uniform(0.3, 3) * np.exp(hidden / 3))
        elif kind == "ratings":
            values = np.clip(np.round(rng.uniform(2.5, 4) + hidden), 1, 5)
        elif kind == "spikes at zero":
            amounts = rng.lognormal(4, rng.uniform(0.4, 1.2), rows)
            values = np.where(hidden < rng.uniform(-1, 0.7), 0, amounts).round(2)
        elif kind == "filled cells":
            values = np.where(rng.random(rows) < rng.uniform(0.05, 0.35), np.nan, hidden)
        else:
            values = hidden
        table[f"measure_{'abcdefghij'[column]}"] = values
    return pd.DataFrame(table)


def _one_cloud(family: str, rows: int, columns: int, rng: np.random.Generator) -> np.ndarray:
    if family == "uniform":
        return rng.random((rows, columns))
    if family == "heavy-tailed":
        return rng.standard_t(3, size=(rows, columns))
    normal = rng.normal(size=(rows, columns))
    if family == "correlated":
        return normal @ rng.normal(size=(columns, columns))
    return np.exp(normal * rng.uniform(0.5, 1)) if family == "log-normal" else normal


def spaced_centres(k: int, columns: int, apart: float, rng: np.random.Generator) -> np.ndarray:
    """Centres at least `apart` from each other, each exactly that far from an earlier one."""
    centres = np.zeros((1, columns))
    while len(centres) < k:
        step = rng.normal(size=columns)
        candidate = rng.choice(centres) + apart * step / np.linalg.norm(step)
        if np.linalg.norm(centres - candidate, axis=1).min() > apart * 0.999:
            centres = np.vstack([centres, candidate])
    return centres - centres.mean(axis=0)
