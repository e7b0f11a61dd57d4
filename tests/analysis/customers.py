"""A table of customers in three groups, with weights, blanks and a few refunds."""

import numpy as np
import pandas as pd

FEATURES = ["revenue", "tenure", "rating"]


def customers():
    rng, group = np.random.default_rng(0), np.repeat([0, 1, 2], [300, 200, 100])
    frame = pd.DataFrame(
        {
            "id": [f"Customer {row}" for row in range(600)],
            "revenue": rng.normal(np.array([100, 300, 1500])[group], 25),
            "tenure": rng.normal(np.array([10, 40, 70])[group], 3),
            "rating": rng.normal(np.array([2, 8, 5])[group], 0.5),
            "age": rng.normal(45, 9, 600).round(),
            "region": rng.choice(["north", "south", "=1+1"], 600),
            "churn": np.where(rng.random(600) < np.array([0.5, 0.25, 0.05])[group], "Yes", "No"),
            "weight": rng.uniform(0.3, 3, 600),
        }
    )
    frame.loc[:7, "revenue"] = -20 - np.arange(8) * 1.5
    for column in ("rating", "age", "region", "churn"):
        frame[column] = frame[column].mask(rng.random(600) < 0.08)
    return frame
