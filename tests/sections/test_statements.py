"""The page gives no cell away, tells long names apart, and agrees with its own figures."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup

from kmeans_toolkit import cluster_documents, plots, sections
from kmeans_toolkit.analysis.headline import as_graded, grade
from kmeans_toolkit.applications.documents import sections as documents
from kmeans_toolkit.explain.changes import Change
from kmeans_toolkit.plots.style import blank_axes, colour
from kmeans_toolkit.wording import abridge
from tests.explain.examples import explained, shoppers, with_few_bonuses
from tests.sections.examples import analysed, three_groups, with_verdict

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

TOPICS = ["price", "delivery speed", "delivery cost", "staff", "website", "returns"]
QUESTIONS = [
    f"Thinking of the last twelve months, how satisfied were you with the {topic} of our shop, "
    "on a scale from one to ten?"
    for topic in TOPICS
]


def text_of(section):
    return Markup(section._repr_html_()).striptags()


def survey():
    labels = np.repeat([1, 2, 3], 40)
    levels = np.array([[9, 9, 5, 5, 1, 1], [1, 5, 9, 1, 9, 5], [5, 1, 1, 9, 5, 9]])[labels - 1]
    noise = np.random.default_rng(0).normal(0, 0.5, levels.shape)
    return analysed(pd.DataFrame(levels + noise, columns=QUESTIONS), features=QUESTIONS)


def test_no_plot_draws_a_lone_cell():
    frame = with_few_bonuses(1).replace(7770, 77_700)
    explanation = explained(frame, np.repeat([1, 2], [200, 100]))
    heat = plots.profiles(explanation, blank_axes())
    assert "77,700" not in [text.get_text() for text in heat.texts]
    assert np.ma.count_masked(heat.images[0].get_array()) == 1
    assert plots.curves(explanation, blank_axes()).get_ylim()[1] < 10_000
    assert plots.distributions(explanation, blank_axes(), column="bonus").get_xlim()[1] < 10_000


def test_no_total_category_or_label_rests_on_two_cells():
    frame, labels = shoppers()
    frame.loc[250:297, ["visits", "plan"]] = np.nan
    frame.loc[298:, ["visits", "plan"]] = 5, "basic"
    featured = explained(frame, labels, {"plan": "feature"})
    assert [len(cluster.totals) for cluster in featured.clusters] == [1, 1, 0]
    assert featured.shareable_profiles["plan"].isna().tolist() == [False, False, True]
    said = text_of(sections.confusion(analysed(frame, features=["income"], label="plan")))
    assert "plan12All" in said and "too few rows have a label: group 3" in said


def test_no_rule_rests_on_two_cells():
    frame = pd.DataFrame({"bonus": [*range(100), 900, 901, np.nan, np.nan, np.nan]})
    assert explained(frame, [1] * 100 + [2] * 5).clusters[1].rule is None


def test_a_label_that_two_rows_have_leaves_the_page_whole():
    frame, labels = shoppers()
    frame["plan"] = np.where(frame.index < 2, "basic", None)
    assert explained(frame, labels, {"plan": "label"}).confusion is None
    frame.loc[298:, "plan"] = "gold"
    said = text_of(sections.confusion(analysed(frame, label="plan")))
    assert "Not shown, as too few rows have a label: every group." in said


def test_a_row_without_weight_hides_no_cell():
    weights = np.r_[np.ones(298), 0, 0]
    explanation = explained(with_few_bonuses(3), np.repeat([1, 2], [200, 100]), weights=weights)
    assert np.isnan(explanation.shareable_profiles.loc[2, "bonus"])


@pytest.mark.parametrize("limit", [16, 26, 40])
def test_labels_keep_what_tells_names_apart(limit):
    labels = abridge(QUESTIONS, limit).values()
    assert all(topic.split()[-1] in label for topic, label in zip(TOPICS, labels, strict=True))
    assert max(map(len, labels)) <= limit + 3
    crossed = [f"{a} {'and so on ' * 9}{b}" for a in ("tea", "jam") for b in ("hot", "cold")]
    for names in (crossed, [f"{'満足度' * 30}{n}{'です' * 20}" for n in "甲乙丙"]):
        assert len(set(abridge(names, limit).values())) == len(names)


def test_questions_on_one_stem_keep_their_own_words():
    important = QUESTIONS[0].replace("satisfied", "familiar")
    labels = abridge([*QUESTIONS, important], 26)
    assert [labels[QUESTIONS[1]], labels[important]] == ["…delivery speed…", "…familiar…price…"]


def test_a_question_about_a_cost_is_not_added_up():
    assert not any(cluster.totals for cluster in survey().explanation.clusters)


def test_a_label_keeps_a_negation():
    names = [f"I would say that I do not as a general rule trust {x}" for x in ("banks", "shops")]
    assert all("not" in label for label in abridge(names, 26).values())


def test_long_questions_are_given_in_full_and_told_apart():
    analysis = survey()
    for part in (sections.separation, sections.preparation):
        assert all(question in text_of(part(analysis)) for question in QUESTIONS)
    for cluster in analysis.explanation.clusters:
        assert cluster.rule.conditions[0].column in cluster.rule.text
        assert TOPICS[QUESTIONS.index(cluster.traits[0].column)].split()[-1] in cluster.name
    for plot in (plots.profiles, plots.separation):
        ticks = plot(analysis, blank_axes()).get_yticklabels()
        assert len({tick.get_text() for tick in ticks}) == len(QUESTIONS)


def test_a_plot_never_cuts_a_clusters_name():
    analysis = survey()
    ticks = plots.sizes(analysis, blank_axes()).get_yticklabels()
    for tick, cluster in zip(ticks, analysis.explanation.clusters, strict=True):
        assert tick.get_text().split()[1:] == cluster.name.split()


def test_a_long_tail_does_not_hide_a_difference():
    frame, labels = shoppers(3000)
    frame["fees"] = np.random.default_rng(1).lognormal(labels, 2)
    analysis = replace(three_groups(), explanation=explained(frame, labels))
    ranks = frame["fees"].rank()
    expected = ranks.groupby(labels).transform("mean").var() / ranks.var()
    assert analysis.explanation.separation["fees"] == pytest.approx(expected)
    assert sections.separation(analysis).finding.endswith("They hardly differ in height.")


def test_a_column_that_marks_a_small_cluster_is_not_called_alike():
    frame, labels = shoppers(3000)
    labels[:20] = 4
    frame.loc[:19, "height"] += 15
    analysis = replace(three_groups(), explanation=explained(frame, labels))
    assert "hardly" not in sections.separation(analysis).finding


@pytest.mark.parametrize(("others", "named"), [(10, False), (45, True)])
def test_high_needs_a_mean_that_is_visibly_higher(others, named):
    orders = np.r_[np.tile([3, 4, 4, 5, 5, 5.4], 50), np.full(others, 1.5)]
    explanation = explained(pd.DataFrame({"orders": orders}), [1] * 300 + [2] * others)
    assert (explanation.clusters[0].name == "High orders") == named
    assert explanation.clusters[1].name == "Low orders"


@pytest.mark.parametrize("role", ["label", "descriptor"])
def test_a_two_valued_column_is_quoted_by_one_value(role):
    frame, labels = shoppers()
    frame["gekündigt"] = np.where(labels == 2, "ja", "nein")
    explanation = explained(frame.drop(columns="plan"), labels, {"gekündigt": role})
    said = [(c.outcome or c.descriptors[0]).sentence for c in explanation.clusters]
    assert said == [f"gekündigt is ja: {share}% against 33% overall" for share in (0, 100, 0)]


def test_a_labels_rate_is_the_same_in_every_section():
    frame, labels = shoppers()
    frame["churn"] = np.where((labels == 2) & (frame.index % 2 == 0), "yes", "no")
    frame["weight"] = np.where(frame["churn"] == "yes", 3, 1)
    analysis = analysed(frame, label="churn", weight="weight")
    assert analysis.explanation.clusters[analysis.labels[150] - 1].outcome.inside_text == "75%"
    assert f"to 75% in group {analysis.labels[150]}" in sections.confusion(analysis).finding


@pytest.mark.parametrize(
    ("score", "said"),
    [
        (0.85, "high 0.85"),
        (0.847, "fair 0.84"),
        (0.75, "fair 0.75"),
        (0.749, "doubtful 0.74"),
        (0.6, "doubtful 0.60"),
        (0.599, "low 0.59"),
    ],
)
def test_stability_is_graded_as_hennig_does(score, said):
    assert f"{grade(score)} {as_graded(score)}" == said


def test_the_documents_page_rounds_no_score_into_a_better_grade():
    found = cluster_documents(["red apple pie"] * 6 + ["fast blue car"] * 6, k=2)
    found = replace(found, clusters=found.clusters.assign(stability=0.847))
    assert "fair, 0.84" in text_of(documents.answer(found))


def test_a_doubtful_cluster_is_called_so():
    analysis = with_verdict(three_groups(), structure="none")
    analysis = replace(analysis, stability={1: 0.9, 2: 0.9, 3: 0.67})
    assert sections.headline(analysis).endswith("with membership in doubt.")
    assert "Doubtful" in text_of(sections.cards(analysis))


def test_each_change_has_its_clusters_colour():
    changes = Change("“<b>” spends less.", 2), Change("A column is gone.")
    page = sections.warnings(replace(three_groups(), changes=changes))._repr_html_()
    first, second = re.findall(r"<li.*?</li>", page)
    assert colour(2) in first and "&lt;b&gt;" in first and "kt-badge" not in second
