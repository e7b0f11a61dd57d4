"""What a client reads: the first screen, rates, descriptions and the banner, against pandas."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup

import kmeans_toolkit as kt
from kmeans_toolkit.analysis.weighing import Weighing
from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.plots.style import blank_axes
from kmeans_toolkit.sections.layout import MOST_DETAILED, stylesheet
from kmeans_toolkit.wording import Unit
from tests.explain.examples import explained
from tests.sections.examples import whole_page, with_verdict

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def text_of(section):
    """As an untrusted notebook shows it: with no style, and only blocks set apart."""
    html = section._repr_html_().replace(stylesheet(), "")
    return Markup(re.sub(r"<(br|/t[dh]|/p|/li|/div|/h\d)>", " ", html)).striptags()


@cache
def customers():
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [300, 200, 100])
    frame = pd.DataFrame(
        {
            "revenue": rng.normal(np.array([100, 200, 1000])[group], 10),
            "tenure": rng.normal(np.array([10, 40, 25])[group], 2),
            "region": np.where(rng.random(600) < np.array([0.2, 0.8, 0.5])[group], "East", "West"),
            "churn": np.where(rng.random(600) < np.array([0.5, 0.1, 0.25])[group], "yes", "no"),
            "w": rng.uniform(0.5, 2, 600),
        }
    )
    options = {"features": ["revenue", "tenure"], "label": "churn", "weight": "w"}
    analysis = kt.analyze(frame, k="2-4", scale="standard", unit="customers", **options)
    return frame.assign(cluster=analysis.labels.astype(int)), analysis


def shares(frame, chosen):
    return (chosen * frame["w"]).groupby(frame["cluster"]).sum() / frame.groupby("cluster")[
        "w"
    ].sum()


def test_the_first_screen_leads_with_the_outcome_and_keeps_the_verdict():
    frame, analysis = customers()
    rates = shares(frame, frame["churn"] == "yes")
    answer = kt.sections.answer(with_verdict(analysis, structure="none", k=1))
    assert answer.title == "3 customer segments"
    assert re.match(
        f"The churn rate runs from {rates.min():.0%} .* to {rates.max():.0%}", answer.finding
    )
    takings = (frame["revenue"] * frame["w"]).groupby(frame["cluster"]).sum()
    richest = frame["w"][frame["cluster"] == takings.idxmax()].sum() / frame["w"].sum()
    said = text_of(answer)
    assert (
        f"{richest:.0%} of customers bring {takings.max() / takings.sum():.0%} of revenue" in said
    )
    assert "No natural groups were found among the 600 customers" in said


def test_an_outcome_has_rates_on_every_card_and_no_rand_index():
    frame, analysis = customers()
    rates, cards = shares(frame, frame["churn"] == "yes"), text_of(kt.sections.cards(analysis))
    assert re.findall(r"churn rate (\d+%) against", cards) == [f"{rate:.0%}" for rate in rates]
    assert cards.count("These customers are") == 3
    table = text_of(kt.sections.confusion(analysis))
    overall = np.average(frame["churn"] == "yes", weights=frame["w"])
    assert f"{rates[1]:.0%} {100 * rates[1] / overall:.0f} 300" in table and "Rand" not in table


def test_the_banner_gives_shares_and_indices_and_marks_only_what_did_not_make_the_groups():
    frame, analysis = customers()
    line = re.search(r"region: (\w+) \d+% n 600 (.*?) \S+:", text_of(kt.sections.banner(analysis)))
    chosen = frame["region"] == line[1]
    whole = np.average(chosen, weights=frame["w"])
    expected = [f"{share:.0%} {100 * share / whole:.0f}" for share in shares(frame, chosen)]
    assert re.findall(r"\d+% \d+", line[2])[:3] == expected and "▲" in line[2]
    assert "▲" not in text_of(kt.sections.separation(analysis))
    others = kt.sections.banner(analysis, features=False)._repr_html_()
    assert '"row">tenure' not in others and '"row">region' in others


def test_the_page_has_two_parts_one_stylesheet_and_a_methods_paragraph():
    page = whole_page(customers()[1])
    order = ["answer", "confusion", "cards", "banner", "maps", "methods", "solutions", "why-k"]
    assert [anchor for anchor in re.findall(r' id="(.+?)"', page) if anchor in order] == order
    assert page.count(stylesheet()) == 1 and "Flow chart" in page
    assert "600 customers, weighted by w, on 2 variables (revenue and tenure) by k-means" in page


def test_the_flow_figure_has_a_bar_of_the_right_share_for_each_cluster():
    analysis = customers()[1]
    bars = kt.plots.flows(analysis, blank_axes()).patches
    expected = np.concatenate(analysis.solutions["shares"].tolist())
    assert sorted(bar.get_height() for bar in bars) == pytest.approx(sorted(expected))


def test_a_warning_that_most_columns_were_left_out_is_on_the_first_screen_once():
    frame = customers()[0][["revenue", "tenure"]]
    frame = frame.assign(**{f"kind {c}": np.resize(list("abcd"), 600) for c in "xyz"})
    analysis = kt.analyze(frame, k=3, scale="standard")
    assert "Most columns were left out" in text_of(kt.sections.answer(analysis))
    assert whole_page(analysis).count("Most columns were left out") == 1


def test_a_learned_distance_is_told_and_drawn():
    analysis = replace(kt.analyze("iris", k=3), weighing=Weighing(("a", "b"), ("c",)))
    said = text_of(kt.sections.answer(analysis))
    assert "made by a and b; c was set aside" in said and "are close relatives" in said
    assert "set aside" in text_of(kt.sections.preparation(analysis))
    assert "learned along with the clusters" in text_of(kt.sections.methods(analysis))
    assert kt.sections.maps(analysis)._repr_html_().count("<img") == 3  # one by label
    assert analysis._repr_html_().count("<img") == 1


@cache
def survey():
    rng = np.random.default_rng(0)
    steps = np.repeat([[0, 4, 0, 4], [4, 0, 4, 0]], 100, axis=0) + rng.normal(0, 0.6, (200, 4))
    words = np.array(AGREEMENT)[steps.round().clip(0, 4).astype(int)]
    return kt.analyze(pd.DataFrame(words).add_prefix("Q"), k=2)


def test_cards_use_the_questions_and_the_scales_words():
    found = survey().explanation
    glossary = Glossary({f"Q{n}": f"Topic {n} matters" for n in range(4)}, found.glossary.scales)
    said = text_of(
        kt.sections.cards(replace(survey(), explanation=replace(found, glossary=glossary)))
    )
    assert re.search(r"“Topic 0 matters”: Strongly agree \(4\.\d+\) against Neutral", said)
    assert re.search(r"Rule of thumb: “Topic \d matters” is “", said)
    assert "from Strongly disagree to Strongly agree" in said


def test_ratings_are_spread_out_in_a_pairplot_and_stay_in_their_cells():
    grid = kt.plots.pairplot(survey())
    points = np.asarray(grid.axes[1, 0].collections[0].get_offsets())
    kt.sections.layout.figure(grid.figure, "")  # which closes it
    assert len(np.unique(points, axis=0)) == 200
    answers = survey().explanation.sample[survey().explanation.telling(2)].to_numpy()
    assert sorted(map(tuple, points.round())) == sorted(map(tuple, answers))


def test_places_are_drawn_with_north_up_in_true_proportions():
    rng = np.random.default_rng(0)
    places = {
        "longitude": rng.normal(np.repeat([10, 18], 50), 0.3),
        "latitude": rng.normal(60, 0.2, 100),
    }
    analysis = kt.analyze(pd.DataFrame(places), k=2)
    ax = kt.plots.ground(analysis, blank_axes())
    assert np.sort(ax.collections[0].get_offsets()[:, 1]).tolist() == sorted(places["latitude"])
    assert ax.get_aspect() == pytest.approx(2, rel=0.01)
    assert "north up" in kt.sections.maps(analysis).finding


@pytest.mark.parametrize("k", [3, 8, 20])
def test_a_heat_maps_figures_never_overlap(k):
    frame = pd.DataFrame(np.random.default_rng(0).normal(5e4, 1e4, (200, 2))).add_prefix("income")
    ax = kt.plots.profiles(explained(frame, np.arange(200) % k + 1), blank_axes())
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in [*ax.texts, *ax.get_xticklabels()]]
    assert not any(box.count_overlaps(boxes) > 1 for box in boxes)
    assert bool(ax.texts) == (k == 3)


def test_a_page_of_very_many_clusters_details_the_largest():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3))).add_prefix("x")
    page = whole_page(kt.analyze(frame, k=100, k_max=2, scale="standard"))
    assert page.count("<article") == MOST_DETAILED == 50 and len(page.encode()) < 2_000_000
    assert "the 50 largest of the 100 segments" in page


@pytest.mark.parametrize(
    ("many", "one"), [("customers", "customer"), ("companies", "row"), ("staff", "row")]
)
def test_a_unit_is_made_singular_only_where_that_is_sure(many, one):
    assert (Unit(many).count(1), Unit(many).count(2000)) == (f"1 {one}", f"2,000 {many}")


def test_the_template_declares_every_option():
    cells = json.loads((Path(__file__).parents[2] / "notebooks/table.ipynb").read_text())["cells"]
    assert {line.split()[0] for line in cells[1]["source"]} == {"data", *kt.Options.model_fields}


def test_a_short_list_calls_only_a_surveys_columns_questions():
    section = kt.sections.shortlist(kt.analyze("iris", k=3, shortlist=2))
    assert "question" not in section._repr_html_().lower()
