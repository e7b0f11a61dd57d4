"""Several values of k side by side, and the choice among them."""

import numpy as np
import pandas as pd
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit.analysis import describing
from kmeans_toolkit.analysis.solutions import weigh
from kmeans_toolkit.errors import InputError
from tests.analysis.customers import FEATURES, customers

OPTIONS = {"features": FEATURES, "weight": "weight"}


@pytest.fixture(scope="module")
def compared():
    return kt.analyze(customers(), k="2-4", names=["Small"], **OPTIONS)


def test_the_supported_k_is_reported_under_its_given_names(compared):
    solutions = compared.renamed({2: "Middle"}).solutions
    assert solutions["reported"].to_dict() == {2: False, 3: True, 4: False}
    assert solutions.loc[3, "names"][:2] == ("Small", "Middle")
    assert "Small" not in solutions.loc[4, "names"]
    assert "--k=2-4" in compared.command


def test_a_compared_solution_is_the_one_that_its_k_gives(compared):
    alone, line = kt.analyze(customers(), k=4, **OPTIONS), compared.solutions.loc[4]
    assert line["names"] == tuple(alone.clusters["name"])
    assert line["sizes"] == tuple(alone.clusters["size"])
    assert line["smallest_share"] == pytest.approx(alone.clusters["share"].min())
    assert line["lowest_stability"] == min(alone.stability.values())
    assert line["silhouette"] == alone.silhouette.mean
    flows = compared.flows.query("k == 3").set_index(["cluster", "next_cluster"])
    weights = customers()["weight"].groupby([compared.labels, alone.labels])
    assert flows["rows"].to_dict() == weights.size().to_dict()
    assert flows["share"].tolist() == pytest.approx(list(weights.sum() / weights.sum().sum()))


def test_a_continuum_is_cut_where_it_is_most_stable():
    square = np.random.default_rng(2).uniform(size=(500, 2))
    analysis = kt.analyze(square)
    assert (analysis.structure, analysis.k) == ("none", 4)
    assert analysis.solutions["lowest_stability"].idxmax() == 4
    assert analysis.solutions.index.tolist() == [3, 4, 5, 6]


def test_a_range_follows_an_earlier_model(compared, tmp_path):
    compared.model.save(tmp_path / "model.json")
    again = kt.analyze(customers(), k="3-4", previous=tmp_path / "model.json", **OPTIONS)
    assert again.solutions.loc[3, "names"][0] == "Small"


def test_a_range_beyond_the_distinct_rows_is_refused():
    with pytest.raises(InputError, match="4 distinct"):
        kt.analyze(pd.DataFrame({"length": [1.5, 2.5, 7.5, 9.5] * 5}), k="3-6")


def solution(stability, share=0.2, size=50):
    return pd.DataFrame({"size": [size], "share": share, "stability": stability})


@pytest.mark.parametrize(
    ("finer", "coarser", "earlier", "best"),
    [
        (solution(0.88), 0.9, None, 4),
        (solution(0.86), 0.9, None, 3),
        (solution(0.58), 0.6, None, 3),
        (solution(0.95, share=0.05), 0.8, None, 4),
        (solution(0.95, share=0.045), 0.8, None, 3),
        (solution(0.95, size=4), 0.8, None, 3),
        (solution(0.76), 0.9, 4, 4),
        (solution(0.74), 0.9, 4, 3),
    ],
)
def test_stability_and_size_are_weighed(finer, coarser, earlier, best):
    assert weigh({3: solution(coarser), 4: finer}, earlier) == best


def test_the_telling_columns_alone_give_a_wide_table_the_same_names(monkeypatch):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(90, 120))
    values[:, :12] += rng.normal(0, 3, (3, 12)).repeat(30, axis=0)
    frame = pd.DataFrame(values).add_prefix("gene")
    from_all = kt.analyze(frame, k="2-3").solutions["names"].tolist()
    monkeypatch.setattr(describing, "NAMING_COLUMNS", 30)
    assert kt.analyze(frame, k="2-3").solutions["names"].tolist() == from_all
