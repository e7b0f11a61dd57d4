"""Whether real tables' known classes are found, hidden groups too, and none in continua."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

import kmeans_toolkit as kt
from benchmarks import hidden
from benchmarks.measuring import show

_PEER_ROWS, _PEER_AXES = 3_000, 200


def main(known: Path | None = None, seeds: range = range(1000, 1040)) -> None:
    if known:
        real_tables(known)
    found = defaultdict(list)
    for family in hidden.HIDDEN:
        for seed in seeds:
            table, groups = hidden.hidden_groups(family, seed)
            found[family].append({s: _finds(table, groups, s) for s in ("auto", "robust")})
    show("Tables in which hidden groups are found, by scale", _counts(found))

    claims = defaultdict(list)
    for family in hidden.CONTINUA:
        for seed in seeds:
            analysis = kt.analyze(hidden.continuum(family, 1000 + seed))
            claims[family].append({"claims": analysis.structure != "none"})
    show("Continua in which groups are claimed", _counts(claims))


def real_tables(folder: Path) -> None:
    """The rule was made on every other table, from the first, and then corrected on all."""
    rows = {}
    for number, path in enumerate(sorted(folder.glob("*.csv.gz"))):
        table = pd.read_csv(path)
        classes = table.pop("known")
        k, ours = classes.nunique(), kt.analyze(table)
        labels = {"ours": ours.labels, "robust": kt.analyze(table, scale="robust").labels}
        labels |= {"ours given k": kt.analyze(table, k=k).labels} | _peers(table, k)
        scores = {
            name: adjusted_rand_score(classes, pd.Series(found).fillna(0))
            for name, found in labels.items()
        }
        half = "second" if number % 2 else "first"
        rows[path.name.split(".")[0]] = {"half": half, "classes": k, "k": ours.k} | scores
    scores = pd.DataFrame.from_dict(rows, orient="index")
    show("Adjusted Rand index on real tables", scores)
    means = scores.drop(columns=["classes", "k"]).groupby("half").mean()
    means.loc["all"] = scores[means.columns].mean()
    show("Its means", means)


def _peers(table: pd.DataFrame, k: int) -> dict[str, np.ndarray]:
    """On standardised columns, with dummies for categories and medians for blanks."""
    numbers = pd.get_dummies(table, dtype=float)
    numbers = numbers.fillna(numbers.median())
    X = ((numbers - numbers.mean()) / numbers.std()).dropna(axis=1).to_numpy()
    some = np.random.default_rng(0).permutation(X)[:_PEER_ROWS]
    fits = [KMeans(n, n_init=10, random_state=0).fit(some) for n in range(2, 16)]
    best = max(fits, key=lambda fit: silhouette_score(some, fit.labels_))
    kinds = ("full", "tied", "diag") if X.shape[1] <= _PEER_AXES else ("diag",)
    mixtures = (
        GaussianMixture(n, covariance_type=kind, random_state=0).fit(some)
        for n in range(1, 10)
        for kind in kinds
    )
    return {
        "k-means, silhouette": best.predict(X),
        "mixture, BIC": min(mixtures, key=lambda mixture: mixture.bic(some)).predict(X),
        "k-means given k": KMeans(k, n_init=10, random_state=0).fit(some).predict(X),
    }


def _finds(table: pd.DataFrame, groups: np.ndarray, scale: str) -> bool:
    analysis = kt.analyze(table, scale=scale)
    right_k = analysis.structure != "none" and analysis.k == groups.max() + 1
    return right_k and adjusted_rand_score(groups, analysis.labels.fillna(0)) >= 0.85


def _counts(results: dict[str, list[dict[str, bool]]]) -> pd.DataFrame:
    results["all"] = [result for family in results.values() for result in family]
    rows = {name: {"tables": len(r), **pd.DataFrame(r).sum()} for name, r in results.items()}
    return pd.DataFrame(rows).T
