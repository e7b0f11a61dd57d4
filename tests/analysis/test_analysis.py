import json
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

import kmeans_toolkit as kt
from kmeans_toolkit.reading.table import Table


def segments(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    group = rng.choice(3, rows, p=[0.5, 0.3, 0.2])

    def answer():
        return np.where(rng.random(rows) < 0.9, group, rng.integers(3, size=rows))

    numbers = {
        "income": rng.normal(30_000 * (group + 1), 3000),
        "age": rng.normal(25 + 15 * group, 2),
    }
    answers = {name: np.array(["red", "green", "blue"])[answer()] for name in "abcdef"}
    return pd.DataFrame(numbers | answers, index=[f"r{n}" for n in range(rows)]), group


def test_iris_in_its_own_units():
    analysis = kt.analyze("iris", k=3, scale="none")
    assert analysis.inertia == pytest.approx(78.85144142614601)
    assert analysis.clusters["size"].to_dict() == {1: 62, 2: 50, 3: 38}
    assert analysis.profiles.loc[2].tolist() == pytest.approx([5.006, 3.428, 1.462, 0.246])
    assert "species" not in analysis.features
    assert analysis.confusion.loc["setosa"].tolist() == [0, 50, 0]


@pytest.mark.parametrize(("name", "k", "least"), [("wine", 3, 0.85), ("digits", 10, 0.65)])
def test_defaults_recover_known_groups_from_a_plain_file(name, k, least, tmp_path):
    frame = kt.read_table(name)
    truth = frame.pop("cultivar" if name == "wine" else "digit")
    frame.to_csv(tmp_path / "plain.csv", index=False)
    assert adjusted_rand_score(truth, kt.analyze(tmp_path / "plain.csv", k=k).labels) >= least


def test_labels_follow_the_input_and_leave_empty_rows_unplaced():
    frame, group = segments()
    frame.loc["r5", ["income", "age"]] = np.nan
    before = frame.copy()
    analysis = kt.analyze(frame)
    assert analysis.labels.index.equals(frame.index)
    assert analysis.labels.isna().tolist() == [row == 5 for row in range(300)]
    assert (analysis.labels.dropna() == np.delete(group, 5) + 1).all()
    assert (analysis.rows, analysis.rows_clustered) == (300, 299)
    pd.testing.assert_frame_equal(frame, before)


def test_a_continuum_is_cut_up_and_called_one():
    analysis = kt.analyze(np.random.default_rng(0).normal(size=(400, 3)))
    assert (analysis.structure, analysis.recommended_k) == ("none", 1)
    assert analysis.k >= 2
    assert "convenient division" in analysis.summary()["headline"]


@pytest.mark.parametrize("features", [list("abcdef"), ["income", "a", "b", "c"]])
@pytest.mark.parametrize("method", ["kmeans", "medoids"])
def test_categories_take_part(features, method):
    frame, group = segments(600)
    analysis = kt.analyze(frame, features=features, method=method)
    assert analysis.k == 3
    assert adjusted_rand_score(group, analysis.labels) > 0.9
    assert analysis.model.predict(frame).equals(analysis.labels)


def test_medoids_minimise_gowers_distance():
    frame = segments(120)[0][["income", "age", "a"]]
    analysis = kt.analyze(frame, features=list(frame), method="medoids", k=3, scale="none")
    numbers = frame[["income", "age"]] / np.ptp(frame[["income", "age"]].to_numpy(), axis=0)
    colours = frame["a"].to_numpy(str)
    gower = (cdist(numbers, numbers, "cityblock") + (colours[:, None] != colours)) / 3
    medoids = frame.index.get_indexer(list(analysis.exemplars.values()))
    assert analysis.inertia == pytest.approx(gower[:, medoids].min(axis=1).sum())
    assert (gower[:, medoids].argmin(axis=1) + 1 == analysis.labels).all()


def test_affinity_propagation_as_the_method():
    analysis = kt.analyze(load_iris().data, method="affinity", preference=-20, scale="none")
    assert sorted(analysis.exemplars.values()) == [7, 78, 120]
    assert analysis.k == 3


def test_weights_move_the_centres():
    frame = pd.DataFrame({"x": [0.0, 1, 2, 3, 20, 21, 22, 23], "w": [97, 1, 1, 1, 1, 1, 1, 1]})
    analysis = kt.analyze(frame, features=["x"], weight="w", k=2, scale="none")
    assert sorted(analysis.profiles["x"]) == pytest.approx([0.06, 21.5])


def test_one_column_that_decides_gets_a_warning():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"grams": rng.normal(4000, 800, 200), "mm": rng.normal(40, 5, 200)})
    assert any("grams" in text for text in kt.analyze(frame, scale="none", k=3).warnings)
    (warning,) = kt.analyze("wine", scale="none", k=3).warnings
    assert "proline" in warning


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 150}, "149 distinct rows"),
        ({"k": 0}, "k cannot be 0"),
        ({"lable": "species"}, "Did you mean 'label'"),
        ({"label": "specie"}, "Did you mean 'species'"),
        ({"k": 2, "names": ["a", "b", "c"]}, "3 names for 2 clusters"),
        ({"k": 2, "names": {5: "a"}}, "cluster 5"),
        ({"preference": -1}, "only to affinity"),
        ({"method": "affinity", "k": 2}, "its own k"),
        ({"metric": "iou"}, "two columns"),
        ({"previous": "absent.json"}, "Cannot read the model"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(kt.InputError, match=message):
        kt.analyze("iris", **options)


def test_a_price_of_999_is_kept_with_a_warning():
    prices = np.append(np.random.default_rng(0).integers(20, 200, 160), [999] * 40)
    analysis = kt.analyze(pd.DataFrame({"price": prices}), k=1)
    assert analysis.profiles.loc[1, "price"] == pytest.approx(prices.mean())
    assert any("999 in price" in warning for warning in analysis.warnings)


def test_a_measure_that_could_be_years_is_kept_with_a_warning():
    frame = pd.DataFrame({"intake": np.random.default_rng(0).integers(1900, 2040, 60)})
    assert "intake could hold years" in kt.analyze(frame, k=1).warnings[0]
    assert not kt.analyze(frame, k=1, features="intake").warnings


def test_skipped_lines_are_among_the_warnings():
    table = Table(segments(60)[0], skipped=("Line 61 was skipped.",))
    assert "Line 61 was skipped." in kt.analyze(table, k=3).warnings


def test_the_command_repeats_the_options():
    analysis = kt.analyze("iris", k=2, names=["It's, small", "$big"], show_rows=True)
    words = shlex.split(analysis.command)
    assert words[2:] == ["iris", "--k=2", '--names="It\'s, small",$big', "--show-rows"]


def test_saving_keeps_every_input_cell_and_overwrites_nothing(tmp_path):
    frame = segments(60)[0].assign(cluster="=old").astype({"age": object})
    frame.loc["r3", "age"] = "unknown!"
    analysis = kt.analyze(frame, k=3)
    analysis.save(tmp_path)
    labels = pd.read_csv(tmp_path / "labels.csv")
    assert labels["cluster"].tolist() == analysis.labels.tolist()
    assert set(labels["cluster (input)"]) == {"'=old"}
    assert labels.loc[3, "age"] == "unknown!"
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert [cluster["size"] for cluster in summary["clusters"]] == analysis.clusters[
        "size"
    ].tolist()
    with pytest.raises(kt.InputError, match="exists already"):
        analysis.save(tmp_path)


def test_an_empty_bin_still_lies_between_its_neighbours():
    frame = pd.DataFrame({"a": [5, 7, 0, 0], "b": 0, "c": [0, 0, 3, 9]})
    assert kt.analyze(frame, metric="emd", k=1).inertia == pytest.approx(4)


@pytest.mark.parametrize(("far", "sizes"), [(30, [14_985, 14_985, 30]), (6, [15_003, 14_997])])
def test_a_rare_far_group_outlives_the_caps_and_a_handful_does_not(far, sizes):
    X = np.random.default_rng(0).normal(size=(30_000, 3))
    X[::2] += 12
    X[:far] = X[1 : 2 * far : 2] + 300
    frame = pd.DataFrame(X, columns=["age", "spend", "visits"])
    analysis = kt.analyze(frame)
    assert analysis.clusters["size"].tolist() == sizes
    assert analysis.model.predict(frame).equals(analysis.labels)


def test_a_row_with_gaps_joins_the_group_that_its_known_cells_point_to():
    rng, groups = np.random.default_rng(0), np.arange(600) % 3
    frame = pd.DataFrame(rng.normal(size=(600, 4)) + 10 * groups[:, None])
    frame.columns = ["age", "spend", "visits", "stay"]
    gappy = frame.mask((np.arange(600) < 90)[:, None] & [True, True, False, False])
    whole = kt.analyze(frame, k=3)
    assert whole.model.predict(gappy).equals(whole.labels)
    assert (kt.analyze(gappy, k=3).labels.groupby(groups).nunique() == 1).all()


def test_a_number_too_large_to_square_is_refused_by_its_columns_name():
    frame = pd.DataFrame({"age": [2, 3.5, 1, 7, 9], "debt": [1, 2, 3e200, 4, 5.5]})
    with pytest.raises(kt.InputError, match="'debt' holds 3e"):
        kt.analyze(frame, scale="none")
