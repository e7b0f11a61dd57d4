"""Short lists beside forward selection with scikit-learn's linear discriminant.

Both choose their columns and weights on four fifths of the rows, and place the rest.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold

import kmeans_toolkit as kt
from benchmarks.measuring import mixture, show
from kmeans_toolkit.analysis.shortlist import Shortlist

COUNTS = (3, 5, 8)


def tables(survey: Path | None) -> Iterator[tuple[str, pd.DataFrame, int]]:
    if survey:
        yield survey.name.split(".")[0], kt.read_table(survey), 4
    rng = np.random.default_rng(0)
    attitudes = mixture(1000, 4, 4) @ rng.normal(size=(4, 14)) / 4 + rng.normal(size=(1000, 14))
    yield "ratings", pd.DataFrame((attitudes + 3).round().clip(1, 5)).add_prefix("q"), 4
    yield "normal groups", pd.DataFrame(mixture(600, 12, 5)).add_prefix("x"), 5
    yield "amounts", pd.DataFrame(np.exp(mixture(1000, 10, 3) / 2)).add_prefix("spend "), 3


def forward_discriminant(rows: np.ndarray, labels: np.ndarray, folds: list) -> list[float]:
    """Each step adds the column that places most training rows rightly."""
    hits = np.zeros((len(labels), max(COUNTS)), bool)
    for train, test in folds:
        chosen: list[int] = []
        seen, known = rows[train], labels[train]
        for count in range(max(COUNTS)):
            tried = [[*chosen, at] for at in range(rows.shape[1]) if at not in chosen]
            fits = [
                (LinearDiscriminantAnalysis(solver="lsqr").fit(seen[:, some], known), some)
                for some in tried
            ]
            fit, chosen = max(fits, key=lambda pair: pair[0].score(seen[:, pair[1]], known))
            hits[test, count] = fit.predict(rows[test][:, chosen]) == labels[test]
    return [hits[:, count - 1].mean() for count in COUNTS]


def ours(model: kt.Model, frame: pd.DataFrame, labels: np.ndarray, folds: list, n: int) -> float:
    """Through the saved model's own `predict`, on the same folds."""
    hits = 0
    for train, test in folds:
        short = Shortlist.of(model, frame.iloc[train], n).model
        hits += (short.predict(frame.iloc[test]).fillna(0) == labels[test]).sum()
    return hits / len(labels)


def main(survey: Path | None = None) -> None:
    results = {}
    for name, frame, k in tables(survey):
        model = kt.analyze(frame, k=k, k_max=k).model
        prepared = model.preparation.apply(frame)
        frame = frame[prepared.placed]
        labels = model.predict(frame).to_numpy(int)
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(frame, labels))
        # The peer gets the same scaled columns, but no blank is filled from a column it lacks.
        rows = np.where(prepared.filled, 0, prepared.matrix)
        for n, peer in zip(COUNTS, forward_discriminant(rows, labels, folds), strict=True):
            own = ours(model, frame, labels, folds, n)
            results[f"{name}, {n} of {rows.shape[1]}"] = 100 * own, 100 * peer
    heads = ["ours (%)", "linear discriminant (%)"]
    show("Short lists: cross-validated agreement", pd.DataFrame(results, heads).T)
