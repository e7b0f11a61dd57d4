"""Small questionnaires, and what the package makes of them."""

import numpy as np
import pandas as pd

from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.learning import learn_preparation
from kmeans_toolkit.preparation.roles import assign_roles

ROWS = 200
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def ratings(count=6, low=1, high=5, prefix="q", seed=0):
    values = np.random.default_rng(seed).integers(low, high + 1, (ROWS, count))
    return pd.DataFrame(values, columns=[f"{prefix}{i}" for i in range(1, count + 1)])


def in_words(frame, words):
    return frame.map(lambda step: words[step - 1])


def yes_or_no(count):
    return in_words(ratings(count, 1, 2, prefix="likes "), ["No", "Yes"])


def whole(low, high, seed=1):
    return np.random.default_rng(seed).integers(low, high + 1, ROWS)


def measures(count):
    values = np.random.default_rng(2).normal(50, 9, (ROWS, count))
    return pd.DataFrame(values, columns=["stay", "reach", "pace", "load"][:count])


def reasons(frame, value_labels=None, **options):
    return {c.name: c.reason for c in assign_roles(frame, Options(**options), value_labels)}


def learned(frame, value_labels=None, **options):
    columns = assign_roles(frame, Options(**options), value_labels)
    return learn_preparation(frame, columns, "robust")


def features(frame, value_labels=None, **options):
    return list(learned(frame, value_labels, **options).features)
