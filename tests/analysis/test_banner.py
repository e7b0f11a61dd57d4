"""The banner, the outcome and the shares of totals, against pandas."""

import numpy as np
import pandas as pd
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.explain.spreads import medians, standard_deviations
from tests.analysis.customers import FEATURES, customers
from tests.explain.examples import explained


@pytest.fixture(scope="module")
def weighted():
    frame = customers()
    analysis = kt.analyze(frame, k=3, features=FEATURES, label="churn", weight="weight")
    return analysis, frame.assign(cluster=analysis.labels)


def parts(frame, column):
    known = frame.dropna(subset=column)
    return {**dict(list(known.groupby("cluster"))), "all": known}


@pytest.mark.parametrize("column", ["revenue", "rating", "age"])
def test_means_indices_and_bases(weighted, column):
    analysis, frame = weighted
    line, rows = analysis.banner.loc[(column, "")], parts(frame, column)
    means = {n: np.average(own[column], weights=own["weight"]) for n, own in rows.items()}
    assert line["value"].to_dict() == pytest.approx(means)
    assert line["base"].to_dict() == {n: len(own) for n, own in rows.items()}
    assert line["index", 2] == pytest.approx(100 * means[2] / means["all"])


@pytest.mark.parametrize(("column", "level"), [("region", "north"), ("churn", "Yes")])
def test_shares_leave_blanks_out(weighted, column, level):
    analysis, frame = weighted
    rows = parts(frame, column)
    shares = {n: np.average(own[column] == level, weights=own["weight"]) for n, own in rows.items()}
    assert analysis.banner["value"].loc[(column, level)].to_dict() == pytest.approx(shares)
    assert analysis.banner["base"].loc[(column, level), "all"] == frame[column].count()


def test_columns_that_differ_most_come_first_and_features_are_never_marked(weighted):
    banner = weighted[0].banner
    order = list(banner.index.unique("column"))
    assert order.index("revenue") < order.index("churn") < order.index("region")
    marked = banner["mark"].any(axis=1).groupby("column").any()
    assert set(marked.index[marked]) == {"churn"}


def test_the_outcome_agrees_with_the_banner_and_the_cards(weighted):
    analysis = weighted[0]
    outcome, rates = analysis.outcome, analysis.banner["value"].loc[("churn", "Yes")]
    assert (outcome.level, outcome.overall, outcome.differs) == ("Yes", rates["all"], True)
    assert outcome.values == rates.drop("all").to_dict()
    assert (outcome.highest, outcome.lowest) == (1, 3)
    assert analysis.explanation.clusters[0].outcome.inside == rates[1]


def test_classes_are_no_outcome_but_an_amount_is():
    frame, labels = customers()[FEATURES], np.repeat([1, 2], [500, 100])

    def outcome(label):
        return explained(frame.assign(label=label), labels, {"label": "label"}).outcome

    assert outcome(np.arange(600) % 3) is None
    assert outcome(labels - 1) is None
    assert outcome(np.arange(600) % 2).level == "1"
    assert outcome(np.arange(600.0)).values == {2: 549.5, 1: 249.5}


def test_a_few_refunds_leave_the_shares_of_revenue(weighted):
    analysis, frame = weighted
    assert (frame["revenue"] < 0).sum() == 8
    sums = (
        frame.assign(paid=frame["revenue"] * frame["weight"])
        .groupby("cluster")
        .sum(numeric_only=True)
    )
    found = analysis.concentration
    assert (found.cluster, found.column, found.is_takings) == (3, "revenue", True)
    assert found.share_of_total == pytest.approx(sums["paid"][3] / sums["paid"].sum())
    assert found.share_of_rows == pytest.approx(sums["weight"][3] / sums["weight"].sum())


def test_gains_and_losses_have_no_shares_and_no_index():
    frame = pd.DataFrame({"profit": np.repeat([-2.0, 5.0], 50) + np.arange(100) / 100})
    explanation = explained(frame, np.repeat([1, 2], 50))
    assert not any(cluster.totals for cluster in explanation.clusters)
    assert explanation.banner["index"].isna().all(axis=None)


def test_noise_is_seldom_marked_whatever_its_weights_and_tails():
    labels, alarms = np.repeat([1, 2, 3], [300, 80, 20]), 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        noise = {f"n{at}": rng.lognormal(size=400) for at in range(15)}
        noise |= {f"c{at}": rng.choice(list("abc"), 400, p=[0.8, 0.17, 0.03]) for at in range(15)}
        frame, roles = pd.DataFrame(noise | {"x": labels * 1.0}), dict.fromkeys(noise, "descriptor")
        banner = explained(frame, labels, roles, weights=rng.lognormal(size=400)).banner
        alarms += banner["mark"].any(axis=None)
    assert alarms <= 1


def test_medians_and_deviations():
    frame, labels = customers()[["revenue", "rating"]], np.repeat([1, 2, 3], [400, 196, 4])
    profiling, groups = explained(frame, labels).profiling, frame.groupby(labels)
    for found, right in ((medians, groups.median()), (standard_deviations, groups.std())):
        table = found(profiling, list(frame))
        np.testing.assert_allclose(table[[1, 2]].T, right[:2])
        assert table[3].isna().all()
    times = np.arange(600) % 4
    weighted = medians(explained(frame, labels, weights=times).profiling, list(frame))
    np.testing.assert_allclose(weighted["all"], frame.loc[frame.index.repeat(times)].median())


def test_names_use_questions_and_the_words_of_scales():
    labels = np.repeat([1, 2], 50)
    frame = pd.DataFrame({"Q1": np.where(labels == 1, 5.0, 2.0)})
    glossary = Glossary({"Q1": "I like to cook"}, {"Q1": {1: "Never", 2: "Rarely", 5: "Always"}})
    explanation = explained(frame, labels, glossary=glossary)
    assert [c.name for c in explanation.clusters] == [
        "I like to cook: Always",
        "I like to cook: Rarely",
    ]
    assert (
        "Q1 “I like to cook” (1 = Never, 5 = Always)" in explanation.clusters[0].traits[0].sentence
    )
    assert explanation.banner["question"].tolist() == ["I like to cook"]


def test_a_name_says_what_its_group_dominates():
    labels = np.repeat([1, 2], [80, 20])
    frame = pd.DataFrame({"tenure": labels * 10.0, "revenue": labels**4 * 10.0})
    clusters = explained(frame, labels, {"revenue": "descriptor"}).clusters
    assert [c.name for c in clusters] == ["Low tenure", "High tenure, most of the revenue"]
