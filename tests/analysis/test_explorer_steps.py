"""The explorer's callbacks, without a browser."""

import numpy as np
import pandas as pd

import kmeans_toolkit as kt


def shown(panel):
    return [box.value for box in panel.names.children]


def test_the_panel_shows_what_analyze_gives():
    panel = kt.explore("iris", names=["Large"])
    assert shown(panel) == list(panel.analysis.model.names.values())
    panel.k.value = 4
    assert shown(panel) == list(kt.analyze("iris", k=4).model.names.values())


def test_a_k_too_large_for_new_columns_can_be_lowered():
    noise = np.random.default_rng(0).normal(size=60)
    panel = kt.explore(pd.DataFrame({"x": noise, "size": np.arange(60) % 3 + 0.5}), k=5)
    panel.features.value = ("size",)
    assert 'role="alert"' in panel.status.value
    panel.k.value = 3
    assert [box.description for box in panel.names.children] == [f"{n} (20 rows)" for n in "123"]
