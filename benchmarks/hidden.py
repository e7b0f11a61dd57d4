"""Generated tables that test a learned distance: groups that it should find, and continua."""

import numpy as np
import pandas as pd

from benchmarks.generated import spaced_centres

HIDDEN = (
    "2 of 20 columns",
    "12 correlated noise columns",
    "one large size factor",
    "tilted ellipses",
    "orders of magnitude apart",
    "45 rows",
    "one group's column blank",
)
CONTINUA = (
    "normal factors",
    "skewed factors",
    "evenly spread factors",
    "curved factors",
    "five-point ratings",
    "spend with zeros",
    "wide noise",
)


def hidden_groups(family: str, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """2 to 4 groups, 6 to 8 deviations apart where they differ, and each row's group."""
    rng = np.random.default_rng([seed, 200 + HIDDEN.index(family)])
    k, rows, apart = int(rng.integers(2, 5)), int(rng.integers(300, 1001)), rng.uniform(6, 8)
    if family == "45 rows":
        k, rows = min(k, 3), 45
    labels = rng.permutation(np.arange(rows) % k)

    def groups(columns: int) -> np.ndarray:
        return spaced_centres(k, columns, apart, rng)[labels] + rng.normal(size=(rows, columns))

    if family == "2 of 20 columns":
        table = np.hstack([groups(2), rng.normal(size=(rows, 18))])
    elif family == "12 correlated noise columns":
        factors = rng.normal(size=(rows, int(rng.integers(1, 4))))
        noise = factors @ rng.normal(size=(factors.shape[1], 12))
        table = np.hstack([groups(3), noise + 0.5 * rng.normal(size=(rows, 12))])
    elif family == "one large size factor":
        columns = int(rng.integers(5, 9))
        shapes = np.linalg.qr(np.c_[np.ones(columns), rng.normal(size=(columns, columns - 1))])[0]
        table = 100 + groups(columns - 1) @ shapes[:, 1:].T + 10 * rng.normal(size=(rows, 1))
    elif family == "tilted ellipses":
        columns = int(rng.integers(2, 6))
        turn = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
        table = groups(columns) @ (np.geomspace(8, 1, columns)[:, None] * turn)
    elif family == "orders of magnitude apart":
        levels = 1 + rng.uniform(1, 1.5) * labels[:, None]
        table = 10 ** (levels + 0.15 * rng.normal(size=(rows, int(rng.integers(1, 5)))))
    elif family == "45 rows":
        table = groups(int(rng.integers(2, 7)))
    else:
        table = groups(6)
        table[labels == 0, 0] = np.nan
    return named(table[:, rng.permutation(table.shape[1])]), labels


def continuum(family: str, seed: int) -> pd.DataFrame:
    """60 to 2,000 rows of 4 to 300 columns, made from 1 to 3 hidden factors, with no groups."""
    rng = np.random.default_rng([seed, 300 + CONTINUA.index(family)])
    rows = int(np.exp(rng.uniform(np.log(60), np.log(2000))))
    columns = int(np.exp(rng.uniform(np.log(4), np.log(300 if seed % 4 == 0 else 40))))
    if family == "wide noise":
        return named(rng.normal(size=(rows, int(rng.integers(30, 301)))))
    factors = rng.normal(size=(rows, int(rng.integers(1, 4))))
    if family == "skewed factors":
        factors = rng.gamma(rng.uniform(1, 3), size=factors.shape)
    elif family == "evenly spread factors" or (family == "curved factors" and seed % 2):
        factors = rng.random(factors.shape)
    factors = (factors - factors.mean(axis=0)) / factors.std(axis=0)
    if family == "curved factors":
        factors = np.hstack([factors, rng.uniform(0.3, 1) * factors[:, :1] ** 2])
    loadings = rng.normal(size=(factors.shape[1], columns)) / np.sqrt(factors.shape[1])
    table = factors @ loadings + rng.uniform(0.3, 1) * rng.normal(size=(rows, columns))
    if family in ("five-point ratings", "spend with zeros"):
        table /= table.std(axis=0)
    if family == "five-point ratings":
        table = np.clip(np.round(rng.uniform(2.5, 4, columns) + 1.1 * table), 1, 5)
    elif family == "spend with zeros":
        amounts = np.exp(4 + 0.6 * table + 0.6 * rng.normal(size=table.shape)).round(2)
        table = np.where(table < rng.uniform(-1, 0.5, columns), 0, amounts)
    return named(table)


def named(table: np.ndarray) -> pd.DataFrame:
    """With names that suggest no shared unit, as a real table's would not."""
    letters = "bcdfghjklmnpqrstvwxz"
    names = [f"{letters[i % 20]}u{letters[i // 20]}o" for i in range(table.shape[1])]
    return pd.DataFrame(table, columns=names)
