"""A model scores a few rows that would not show their form by themselves."""

import numpy as np
import pytest

import kmeans_toolkit as kt


@pytest.mark.parametrize(
    "cells",
    [("19:43", "31:02"), ("2h", "45 min"), ("500 g", "2 kg"), ("<0.01", "0.4"), ("12K", "1.5M")],
)
def test_one_row_gets_the_cluster_that_it_had(tmp_path, cells):
    noise = np.random.default_rng(0).normal(size=40).round(2)
    lines = [f"{cells[n % 5 > 1]},{10 * (n % 5 > 1) + noise[n]:.2f}" for n in range(40)]
    (path := tmp_path / "a.csv").write_text("\n".join(["size,x", *lines]))
    analysis = kt.analyze(path, k=2, features=["size", "x"])
    analysis.model.save(tmp_path / "model.json")
    whole = analysis.model.place(path)
    for row in (0, 2):
        (tmp_path / "b.csv").write_text(f"size,x\n{lines[row]}")
        alone = kt.Model.load(tmp_path / "model.json").place(tmp_path / "b.csv")
        assert alone["distance"][0] == pytest.approx(whole["distance"][row])
