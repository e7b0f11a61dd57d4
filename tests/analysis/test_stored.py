"""Models that release 0.1.0 wrote, with the labels that it gave to the rows beside them."""

import json
from pathlib import Path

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
