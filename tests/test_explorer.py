"""The explorer's callbacks, without a browser."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit import cli


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")


def shown(panel):
    return [box.value for box in panel.names.children]


def is_refused(panel):
    return 'role="alert"' in panel.status.value


def assert_the_call_gives_what_is_shown(panel):
    repeated = eval(panel._exploration.call, {"kt": kt})
    assert repeated.model.to_json() == panel.analysis.model.to_json()
    assert repeated.summary() == panel.analysis.summary()
    assert shown(panel) == list(repeated.model.names.values())


def test_the_call_and_the_command_give_what_is_shown(tmp_path):
    panel = kt.explore("iris", names=["Large, and 'odd'"])
    assert shown(panel)[0] == "Large, and 'odd'"
    assert_the_call_gives_what_is_shown(panel)
    panel.k.value = 4
    assert_the_call_gives_what_is_shown(panel)
    panel.features.value = panel.features.value[1:]
    panel.weight.value = panel.features.value[0]
    panel.names.children[1].value = "Second, by weight"
    assert len(panel.features.value) == 2 and not is_refused(panel)
    assert_the_call_gives_what_is_shown(panel)
    assert cli.main(shlex.split(panel._exploration.command)[1:]) == 0
    assert Path("reports/iris/model.json").read_bytes() == panel.analysis.model.to_json()


def test_a_range_starts_on_its_best_solution():
    assert_the_call_gives_what_is_shown(kt.explore("iris", k="4-5"))


def test_a_log_is_explored_as_its_summary():
    kt.example_orders(200).to_csv("orders.csv", index=False)
    panel = kt.explore("orders.csv", per="CustomerID", k=3)
    panel.features.value = panel.features.value[:2]
    assert_the_call_gives_what_is_shown(panel)


def test_names_survive_moving_k_and_back_and_cannot_be_shared():
    panel = kt.explore("iris", k=3)
    first, second, _ = panel.names.children
    first.value, generated = "Mine", second.value
    second.value = " mine"
    assert is_refused(panel) and second.value == generated
    panel.k.value = 2
    assert "Mine" not in shown(panel)
    second.value = "Typed during the redraw"
    panel.k.value = 3
    assert shown(panel)[:2] == ["Mine", "Typed during the redraw"]
    second.value = ""
    assert shown(panel)[1] == generated and panel.options["names"] == {1: "Mine"}


def test_a_chosen_k_survives_a_change_of_columns_and_an_automatic_one_follows():
    group, rng = np.arange(120), np.random.default_rng(0)
    frame = pd.DataFrame({"x": group % 2, "y": group % 3}) * 20 + rng.normal(size=(120, 2))
    panel = kt.explore(frame)
    panel.features.value = ("y",)
    assert panel.k.value == panel.analysis.k == 3
    panel.k.value = 4
    panel.features.value = ("x",)
    assert panel.k.value == panel.analysis.k == 4


def test_a_refusal_stays_and_the_report_is_on_the_frame_as_it_was_drawn(tmp_path):
    frame = kt.read_table("iris")
    panel = kt.explore(frame, k=3, scale="none")
    assert panel.analysis.inertia == pytest.approx(78.85144142614601)
    panel.features.value = panel.features.value[2:]
    drawn = panel.analysis
    panel.scale.value = "rows"
    panel.k.value = 4
    assert "at least 3 numeric features" in panel.status.value and panel.analysis is drawn
    frame.iloc[:70, :4] = 0.0
    panel.write.click()
    assert is_refused(panel) and "Wrote" in panel.status.value
    assert (tmp_path / "reports/data/model.json").read_bytes() == drawn.model.to_json()
    assert 'href="../reports/data/data.html"' in json.dumps(panel.link.outputs).replace("\\", "")


def test_a_changed_file_is_shown_again_before_anything_is_written(tmp_path):
    kt.read_table("iris").to_csv("flowers.csv", index=False)
    panel = kt.explore("flowers.csv", k=2)
    kt.read_table("iris").head(90).to_csv("flowers.csv", index=False)
    panel.write.click()
    assert "has changed" in panel.status.value and panel.analysis.rows == 90
    assert not (tmp_path / "reports").exists()


def test_a_k_too_large_for_new_columns_can_be_lowered():
    noise = np.random.default_rng(0).normal(size=60)
    panel = kt.explore(pd.DataFrame({"x": noise, "size": np.arange(60) % 3 + 0.5}), k=5)
    panel.features.value = ("size",)
    assert is_refused(panel)
    panel.k.value = 3
    assert [box.description for box in panel.names.children] == [f"{n} (20 rows)" for n in "123"]
