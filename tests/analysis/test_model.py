import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kmeans_toolkit as kt
from kmeans_toolkit.cli import main

STORED = Path(__file__).parent / "stored"


def shoppers(sizes, seed=0):
    rng = np.random.default_rng(seed)
    centres = np.repeat([[20, 100], [60, 100], [40, 300], [90, 400]][: len(sizes)], sizes, axis=0)
    frame = pd.DataFrame(rng.normal(centres, [2, 10]), columns=["age", "spend"])
    return frame.assign(customer_id=[f"c{n}" for n in range(len(frame))])


@pytest.fixture(scope="module")
def january():
    return kt.analyze(shoppers([200, 120, 80]), names=["Young", "Old", "Lavish"])


@pytest.mark.parametrize(
    "options",
    [{}, {"scale": "rows"}, {"method": "medoids"}]
    + [{"metric": metric} for metric in ("cosine", "manhattan", "kl", "emd")],
    ids=str,
)
def test_a_saved_model_gives_the_training_table_its_own_labels(options, tmp_path):
    frame = kt.read_table("iris")
    frame.iloc[::17, 1] = np.nan
    analysis = kt.analyze(frame, k=4, **options)
    analysis.model.save(tmp_path / "model.json")
    model = kt.Model.load(tmp_path / "model.json")
    assert model == analysis.model
    assert model.predict(frame[frame.columns[::-1]]).equals(analysis.labels)
    assert model.predict(frame.iloc[[40]]).tolist() == [analysis.labels[40]]


def test_a_missing_column_is_named(january):
    with pytest.raises(kt.InputError, match="'spend'"):
        january.model.predict(shoppers([5]).drop(columns="spend"))


def test_like_rows_raise_no_alarm(january):
    scores = january.model.score(shoppers([100, 60, 40], seed=1))
    assert scores.warnings == ()
    assert scores.frame["cluster"].tolist() == [1] * 100 + [2] * 60 + [3] * 40


def test_far_and_empty_rows_are_flagged(january):
    rows = pd.DataFrame({"age": [20, 20, 40, np.nan], "spend": [100, -1e6, 100, np.nan]})
    placed = january.model.place(rows)
    assert placed["fits_no_cluster"].tolist() == [False, True, True, pd.NA]
    assert placed["firmness"][0] > 0.9 > 0.1 > placed["firmness"][2]


def test_drift_is_reported_by_the_command(january, tmp_path, capsys):
    january.model.save(tmp_path / "model.json")
    shoppers([40, 60, 200], seed=1).to_csv(tmp_path / "new.csv", index=False)
    main(
        [
            "score",
            *(str(tmp_path / n) for n in ("model.json", "new.csv")),
            f"--out={tmp_path}/s.csv",
        ]
    )
    said = "".join(capsys.readouterr())
    assert "cluster 3 from 20% to 67%" in said
    assert "spend (higher)" in said
    assert {"customer_id", "cluster", "distance", "fits_no_cluster"} < set(
        pd.read_csv(tmp_path / "s.csv")
    )


def test_previous_keeps_numbers_and_names(january, tmp_path):
    january.model.save(tmp_path / "model.json")
    february = kt.analyze(shoppers([0, 60, 200, 90], seed=1), previous=tmp_path / "model.json")
    assert february.labels.tolist() == [2] * 60 + [3] * 200 + [4] * 90
    assert february.clusters["name"].loc[[2, 3]].tolist() == ["Old", "Lavish"]
    assert "Group 1 (Young), which held 50%, is gone." in february.changes
    assert f"Group 4 ({february.model.names[4]}) is new, with 26% of the rows." in february.changes
    assert str(tmp_path) not in february.command + json.dumps(february.summary())


def test_a_model_of_format_1_keeps_its_names():
    model = kt.Model.load(STORED / "model-1.json")
    rows = pd.DataFrame(
        {"age": [21, 59, 41], "spend": [95, 110, 310], "plan": ["basic", "unseen", "plus"]}
    )
    assert model.predict(rows).map(model.names).tolist() == ["Young", "Old", "Lavish"]


def test_summaries_keep_every_field_of_format_1(january):
    stored, summary = json.loads((STORED / "summary-1.json").read_text()), january.summary()
    assert set(stored) <= set(summary)
    assert set(stored["clusters"][0]) <= set(summary["clusters"][0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": 3}', "Upgrade"),
        (b'{"format": 1, "pre', "not JSON"),
        (b"[]", "damaged"),
        (b"\xff", "damaged"),
    ],
)
def test_a_newer_or_damaged_file_gets_a_clear_error(content, message, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(kt.InputError, match=message):
        kt.Model.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"radius"', '"radios"'),
        ('"format": 2', '"format": "1"'),
        ('"name": "', '"name": "\\ud800'),
        ('"markers": []', '"markers": [["spend", [NaN]]]'),
    ],
)
def test_damage_that_would_pass_unseen_is_refused(january, old, new, tmp_path):
    (tmp_path / "model.json").write_text(january.model.to_json().decode().replace(old, new))
    with pytest.raises(kt.InputError, match="damaged"):
        kt.Model.load(tmp_path / "model.json")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(data=st.data(), junk=st.sampled_from([None, -1, 0, 1e308, np.nan, "x", [], {}, 2**70]))
def test_any_damage_gives_a_model_that_works_or_our_error(data, junk, tmp_path_factory):
    stored = part = json.loads((STORED / "model-1.json").read_text())
    while True:
        key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if (
            not part[key]
            or not isinstance(part[key], dict | list)
            or data.draw(st.integers(0, 4)) == 0
        ):
            break
        part = part[key]
    part[key] = junk
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(stored))
    try:
        scores = kt.Model.load(path).score(shoppers([5, 5]).assign(plan="basic"))
    except kt.InputError as error:
        assert "\n" not in str(error)
    else:
        assert len(scores.frame) == 10


def test_previous_says_when_the_features_differ(january, tmp_path):
    january.model.save(path := tmp_path / "model.json")
    table = shoppers([200, 120, 80])
    assert "leaves out spend" in kt.analyze(table, previous=path, exclude="spend").changes[1]
    assert len(kt.analyze(table, previous=path).changes) == 1
