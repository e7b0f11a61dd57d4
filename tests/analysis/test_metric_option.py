import json

import pytest

import kmeans_toolkit as kt
from kmeans_toolkit.cli import main


@pytest.mark.parametrize(("asked", "used"), [({}, "gower"), ({"metric": "euclidean"}, "euclidean")])
def test_medoids_take_gower_unless_a_metric_is_given(asked, used):
    analysis = kt.analyze("iris", k=3, method="medoids", **asked)
    assert analysis.model.distance.name == used
    assert ("--metric=euclidean" in analysis.command) == bool(asked)


@pytest.mark.parametrize(
    ("line", "flags", "used"),
    [
        ("", [], "gower"),
        ("", ["--metric=euclidean"], "euclidean"),
        ("metric: euclidean", [], "euclidean"),
    ],
)
def test_a_report_obeys_the_metric(line, flags, used, tmp_path):
    config, out = tmp_path / "iris.yaml", tmp_path / "out"
    config.write_text(f"data: iris\nk: 2\nk_max: 2\nmethod: medoids\n{line}")
    main(["report", f"--config={config}", f"--out={out}", *flags])
    assert json.loads((out / "summary.json").read_text())["metric"] == used
