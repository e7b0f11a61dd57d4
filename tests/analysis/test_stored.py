"""Models that release 0.1.0 wrote, with the labels that it gave to the rows beside them."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kmeans_toolkit as kt

RELEASED = Path(__file__).parent / "stored" / "format-1"
CASES = json.loads((RELEASED / "labels.json").read_text())


def released_labels(name):
    return [int(label) for label in CASES[name]["labels"].split()]


def holds(new, old):
    """Whether every value in `old` has the same place in `new`."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", CASES)
def test_a_released_model_opens_whole_and_gives_its_labels(name, tmp_path):
    model = kt.Model.load(RELEASED / f"{name}.json")
    assert model.predict(RELEASED / CASES[name]["rows"]).tolist() == released_labels(name)
    model.save(again := tmp_path / "model.json")
    assert kt.Model.load(again) == model
    stored = json.loads((RELEASED / f"{name}.json").read_text())
    assert stored.pop("format") == 1
    assert holds(json.loads(again.read_text()), stored)


@pytest.mark.parametrize("name", ["percent-text", "percent-workbook"])
def test_a_released_model_places_percent_text_after_it_is_saved_again(name, tmp_path):
    kt.Model.load(RELEASED / f"{name}.json").save(tmp_path / "model.json")
    model, text = kt.Model.load(tmp_path / "model.json"), RELEASED / "percent.csv"
    scores = model.score(text)
    assert scores.frame["cluster"].tolist() == released_labels(name)
    assert scores.frame["margin"].max() < 1
    assert scores.warnings == ()
    frame = kt.read_table(text)
    assert [model.predict(frame[n : n + 1])[n] for n in range(9)] == released_labels(name)[:9]


def test_a_new_model_places_text_and_workbooks_alike():
    analysis = kt.analyze(RELEASED / "percent.csv", k=3, k_max=3)
    assert analysis.model.predict(RELEASED / "percent.xlsx").equals(analysis.labels)


@pytest.mark.parametrize("scale", ["auto", "none"])
@pytest.mark.parametrize(("centres", "stray"), [([0.2, 0.9], 5), ([20, 70], 900)])
def test_small_rates_and_large_strays_stay_in_points(centres, stray, scale, tmp_path):
    points = pd.DataFrame({"rate": np.outer(centres, np.linspace(0.9, 1.1, 20)).ravel().round(3)})
    model = kt.analyze(points, k=2, k_max=2, scale=scale).model
    for rates in (points["rate"].tolist(), [stray]):
        (path := tmp_path / "new.csv").write_text("id,rate\n" + "".join(f"a,{r}%\n" for r in rates))
        placed = replace(model, percent_points=True).place(path)
        assert placed.equals(model.place(pd.DataFrame({"rate": rates})))
