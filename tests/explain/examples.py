"""Tables with known clusters, explained without the engine, for the tests of explain and above."""

import numpy as np
import pandas as pd

from kmeans_toolkit.explain import explain_clusters
from kmeans_toolkit.preparation.roles import Column


def shoppers(rows=300):
    """Three clusters of sizes 3:2:1, told apart by income and visits."""
    rng = np.random.default_rng(0)
    labels = np.repeat([1, 2, 3], [rows // 2, rows // 3, rows // 6])
    frame = pd.DataFrame(
        {
            "id": [f"person-{row}" for row in range(len(labels))],
            "income": rng.normal(np.array([30e3, 60e3, 90e3])[labels - 1], 3e3),
            "visits": rng.poisson(np.array([20, 3, 0])[labels - 1]),
            "height": rng.normal(170, 8, len(labels)),
            "plan": np.where(labels == 3, "gold", "basic"),
        }
    )
    frame.loc[frame.index[-4:], "plan"] = "secret"
    return frame, labels


def with_few_bonuses(cells):
    """Clusters of 200 and 100 rows. In the second, only so many bonuses are known."""
    rng = np.random.default_rng(0)
    second = np.arange(300) >= 200
    frame = pd.DataFrame(rng.normal(size=(300, 4)) + 20 * second[:, None], columns=list("abcd"))
    frame["bonus"] = np.where(second, np.nan, rng.normal(6000, 900, 300).round())
    frame.loc[300 - cells :, "bonus"] = 7770
    return frame


def columns_of(frame, **roles):
    def column(name):
        number = frame[name].dtype.kind in "iuf"
        usual = "identifier" if name == "id" else "feature" if number else "descriptor"
        return Column(name, roles.get(name, usual), "number" if number else "category", "a test")

    return tuple(map(column, frame))


def explained(frame, labels, roles=None, **options):
    columns = columns_of(frame, **roles or {})
    points = pd.get_dummies(frame[[c.name for c in columns if c.role == "feature"]]).astype(float)
    points = (points / points.abs().max()).fillna(0)
    points = ((points - points.mean()) / points.std()).fillna(0)
    offsets = points - points.groupby(np.asarray(labels)).transform("mean")
    return explain_clusters(
        frame,
        columns,
        np.asarray(labels),
        points.to_numpy(),
        list(points),
        distances=np.linalg.norm(offsets, axis=1),
        rng=np.random.default_rng(0),
        **{"names": {}} | options,
    )
