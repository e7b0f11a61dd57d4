"""What a reader is told, from the table to the page."""

import base64
import json
import re

import numpy as np
import pandas as pd
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit.analysis.descriptions import describe
from kmeans_toolkit.explain.traits import bin_edges
from tests.explain.examples import explained, shoppers, with_few_bonuses

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

PARTS = "answer warnings overview cards separation maps pairs confusion choice preparation appendix"


def shared_text(analysis):
    page = "".join(getattr(kt.sections, part)(analysis)._repr_html_() for part in PARTS.split())
    drawing = r"svg\+xml;base64,([^\"]+)"
    drawn = [base64.b64decode(svg).decode() for svg in re.findall(drawing, page)]
    labels = re.findall(r">([^<]+)</text>", "".join(drawn))
    return " ".join([re.sub(drawing, "", page), *labels, json.dumps(analysis.summary())])


def names_of(explanation):
    return [cluster.name for cluster in explanation.clusters]


def with_a_stray():
    frame = shoppers(42)[0]
    frame.loc[0, "income"] = 87_654_321
    return frame


def test_a_cluster_of_one_does_not_list_that_row():
    hidden, shown = (
        kt.analyze(with_a_stray(), k=3, scale="none", show_rows=show) for show in (False, True)
    )
    assert hidden.clusters.loc[3, "name"] == "A single row (3)"
    assert hidden.profiles.loc[3, "income"] == 87_654_321
    assert not re.search("87,[67]|8765432|person-|secret", shared_text(hidden))
    assert re.search("87,[67]", kt.sections.cards(shown)._repr_html_())


def test_a_stray_is_warned_of_and_squeezes_no_chart():
    frame = with_a_stray()
    assert "pull the averages of income" in " ".join(kt.analyze(frame).warnings)
    assert "averages" not in " ".join(kt.analyze(frame[1:]).warnings)
    assert bin_edges(frame["income"].to_numpy())[-1] < 120_000


def test_one_known_cell_is_no_trait():
    frame, labels = shoppers()
    frame["bonus"] = np.where(labels == 1, frame["height"], np.nan)
    frame.loc[299, "bonus"] = 5000
    cluster = explained(frame, labels, {"bonus": "descriptor"}).clusters[2]
    assert "bonus" not in [trait.column for trait in cluster.descriptors]


@pytest.mark.parametrize("method", ["affinity", "medoids"])
def test_exemplars_are_named_only_on_request(method):
    frame = shoppers(60)[0]
    frame.loc[0, ["income", "visits", "height"]] = np.nan
    analysis = kt.analyze(frame, method=method, show_rows=True)
    names = [f"person-{row}" for row in analysis.exemplars.values()]
    assert [cluster.exemplar for cluster in analysis.explanation.clusters] == names
    assert f"Its centre is <b>{names[0]}<" in analysis._repr_html_()
    assert "person-" not in kt.analyze(frame, method=method)._repr_html_()


def test_an_index_of_numbers_is_quoted_as_it_is():
    frame = pd.DataFrame({"x": [0.5, 4.2, 5.1, 9.9]}, index=[70, 10, 30, 20])
    (cluster,) = kt.analyze(frame, k=1, show_rows=True).explanation.clusters
    assert cluster.typical[0] == "index 30"


def test_rings_are_not_called_a_continuum():
    rng = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, 300)
    ring = np.c_[np.cos(angles), np.sin(angles)]
    text = shared_text(kt.analyze(np.r_[ring, 3 * ring] + rng.normal(0, 0.08, (600, 2))))
    assert "form separate shapes that are not round" in text
    assert "No natural groups" not in text and "gap_error" not in text


@pytest.mark.parametrize(
    ("k", "fate"),
    [
        (2, "With 3 groups, group 1 splits in 2."),
        (4, "With 3 groups, groups 3 and 4 merge."),
    ],
)
def test_the_way_to_another_k_is_told(k, fate):
    centres = np.repeat([[0, 0], [10, 0], [60, 0]], 100, axis=0)
    spreads = np.repeat([0.5, 0.5, 1], 100)[:, None]
    rows = centres + np.random.default_rng(0).normal(size=(300, 2)) * spreads
    assert fate in kt.sections.solutions(kt.analyze(rows, k=k, scale="none"))._repr_html_()


def test_splits_that_do_not_add_up_are_not_listed():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 600)  # no two cuts of a ring nest
    analysis = kt.analyze(np.c_[np.cos(angles), np.sin(angles)], k="2-3", scale="none")
    page = kt.sections.solutions(analysis)._repr_html_()
    assert "the borders are drawn anew." in page


@pytest.mark.parametrize(("cells", "shared"), [(1, False), (2, False), (3, True)])
def test_a_mean_is_shared_only_from_three_known_cells(cells, shared):
    frame = with_few_bonuses(cells)
    analysis = kt.analyze(frame, k=2)
    assert analysis.clusters["size"].tolist() == [200, 100]
    assert analysis.profiles.loc[2, "bonus"] == 7770
    assert bool(re.search(r"\b7,?770", shared_text(analysis))) == shared
    assert analysis.summary()["clusters"][1]["profile"]["bonus"] == (7770 if shared else None)
    assert "7,770" in shared_text(kt.analyze(frame, k=2, show_rows=True))


def test_a_cluster_of_two_is_not_described():
    frame = with_a_stray()
    frame.loc[1, "income"] = 87_654_323
    analysis = kt.analyze(frame, k=3, scale="none")
    assert analysis.clusters.loc[3, "name"] == "Only 2 rows (3)"
    assert not re.search("87,[67]|8765432", shared_text(analysis))


def test_a_weighted_study_leads_with_weighted_shares():
    frame, labels = shoppers()
    frame = frame[["income", "visits"]].assign(w=np.where(labels == 3, 15, 1))
    analysis = kt.analyze(frame, k=3, weight="w")
    shares = {entry["size"]: entry["share"] for entry in analysis.summary()["clusters"]}
    assert shares == pytest.approx({50: 0.75, 100: 0.1, 150: 0.15})
    assert "holds 75% of the weight" in kt.sections.overview(analysis).finding
    for part in (kt.sections.answer, kt.sections.cards):
        assert "75% by weight, 50 rows" in part(analysis)._repr_html_()
    bars = kt.plots.sizes(analysis, kt.plots.style.blank_axes()).patches
    assert sorted(bar.get_width() for bar in bars) == pytest.approx([10, 15, 75])


def test_a_search_that_was_cut_short_says_so():
    analysis = kt.analyze(shoppers()[0][["income", "visits"]], k_max=3)
    assert "k_max stopped the search at 3" in kt.sections.headline(analysis)


def test_a_series_is_named_by_where_it_is_high():
    labels = np.repeat([1, 2, 3], 20)
    levels = np.array([[9] * 8, [0] * 8, [9] * 4 + [0] * 4])[labels - 1]
    noise = np.random.default_rng(0).normal(0, 0.1, levels.shape)
    frame = pd.DataFrame(levels + noise, columns=list(map(str, range(2001, 2009))))
    high, low, falling = names_of(explained(frame, labels))
    assert (high, low) == ("High throughout", "Low throughout")
    assert "high from 2001 to 2004" in falling.lower()


def test_names_mirror_each_other_and_say_nothing_twice():
    labels = np.repeat([1, 2], 30)
    values = labels[:, None] + np.random.default_rng(0).normal(0, [0.01, 0.02, 0.1], (60, 3))
    frame = pd.DataFrame(values, columns=["spend", "online spend", "income"])
    assert names_of(explained(frame, labels)) == ["Low income and spend", "High income and spend"]
    flags = pd.DataFrame({"wings": labels - 1})
    assert names_of(explained(flags, labels)) == ["Without wings", "With wings"]


def test_an_outcome_leads_the_other_descriptors():
    frame, labels = shoppers()
    frame["Churn"] = np.where((labels == 3) & (frame.index % 2 == 0), "Yes", "No")
    richest = kt.analyze(frame, k=3, exclude="height").explanation.clusters[2]
    assert [trait.column for trait in richest.descriptors] == ["Churn", "plan"]


def test_a_scale_that_the_metric_cannot_take_is_blamed():
    with pytest.raises(kt.InputError, match="scale 'standard' makes"):
        kt.analyze("iris", metric="kl", scale="standard")


def test_thousands_in_a_short_file_are_not_scored_as_decimals(tmp_path):
    model = kt.analyze(shoppers()[0][["income", "visits"]].round(), k=3).model
    (path := tmp_path / "new.csv").write_text("income;visits\n30.012;2\n90.100;0\n")
    with pytest.raises(kt.InputError, match=r"30\.012\. Set the decimal option"):
        model.predict(path)
    assert model.predict(kt.read_table(path, decimal=",")).iloc[1] == 3


def test_groups_that_differ_only_in_shape_are_named_by_it():
    rng = np.random.default_rng(0)
    size, slim = rng.normal(100, 20, 400), np.repeat([3, -3], 200)
    sides = {"length": size + slim, "width": size - slim, "depth": size}
    analysis = kt.analyze(pd.DataFrame(sides) + rng.normal(0, 1, (400, 3)), k=2, scale="rows")
    long = analysis.explanation.clusters[analysis.labels[0] - 1]
    assert set(analysis.model.names.values()) == {long.name, "High width relative to length"}
    assert "are high in length relative to width" in describe(analysis, long)
