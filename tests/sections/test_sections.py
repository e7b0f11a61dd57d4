import base64
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup
from matplotlib import pyplot as plt

from kmeans_toolkit import sections
from kmeans_toolkit.options import Options
from kmeans_toolkit.sections import layout
from tests.explain.examples import analysed, shoppers

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

PARTS = ["answer", "warnings", "overview", "cards", "separation", "maps", "pairs", "confusion"]
PARTS += ["preparation", "appendix"]


def page_of(analysis):
    return "".join(getattr(sections, part)(analysis)._repr_html_() for part in PARTS)


def figure_texts(page):
    drawings = re.findall(r"svg\+xml;base64,([^\"]+)", page)
    return " ".join(
        text
        for svg in drawings
        for text in ElementTree.fromstring(base64.b64decode(svg)).itertext()
    )


def dead_links(page):
    return set(re.findall(r'href="#(.+?)"', page)) - set(re.findall(r' id="(.+?)"', page))


def test_the_users_text_stays_text_and_nothing_private_is_shown():
    frame, labels = shoppers()
    markup = "<i>$収入\x01$"
    frame = frame.rename(columns={"income": markup, "plan": "<i>"}).replace({"gold": '"><i>'})
    options = Options(title=markup, previous="/home/someone/model.json")
    analysis = analysed(
        frame, labels, {"<i>": "label"}, names={1: markup}, options=options, warnings=(markup,)
    )
    page = page_of(analysis) + sections.summary(analysis)._repr_html_()
    drawn = figure_texts(page)
    assert "<i>" not in page and "&lt;i&gt;$収入" in page and "<i>$収入 $" in drawn
    assert "model.json" in page
    assert not re.search("secret|person-|someone", page + drawn)
    assert dead_links(page) == {"why-k"} and page.count("<h1") == 1
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({}, "The 300 rows fall into 3 distinct groups"),
        ({"structure": "overlapping"}, "shade into one another"),
        ({"structure": "none", "recommended_k": 1}, "a convenient division"),
        ({"structure": "none", "recommended_k": 1}, "repeatable, not natural"),
        ({"k_was_given": True, "recommended_k": 2}, "as requested. The data itself points to 2"),
        ({"stability": {1: 0.9, 2: 0.9, 3: 0.5}}, "group 3 changed too much"),
        ({"rows": 310}, "10 rows could not be placed"),
    ],
)
def test_the_headline_says_how_far_to_trust_the_groups(fields, said):
    assert said in sections.headline(analysed(*shoppers(), **fields))


def test_segments_of_a_continuum_are_never_called_stable():
    analysis = analysed(*shoppers(), structure="none", recommended_k=1)
    text = Markup(sections.cards(analysis)._repr_html_()).striptags()
    assert "Repeatable" in text and "Highly stable" not in text


@pytest.mark.parametrize(
    ("columns", "roles", "k"),
    [(["income"], {}, 3), (["plan"], {"plan": "feature"}, 3), (["income", "visits"], {}, 1)],
)
def test_a_page_with_little_to_show_has_no_dead_links_or_blank_figures(columns, roles, k):
    frame, labels = shoppers()
    page = page_of(analysed(frame[columns], labels.clip(max=k), roles))
    assert dead_links(page) == {"why-k"}
    assert not re.search(r"\bnan\b", Markup(page).striptags())


def test_a_wide_table_in_fifty_clusters_stays_small():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 400))).add_prefix("gene")
    page = page_of(analysed(frame, np.arange(200) % 50 + 1))
    assert page.count("<article") == 50 and len(page.encode()) < 3_000_000


def test_a_two_valued_label_is_given_as_rates():
    frame, labels = shoppers()
    frame["churn"] = np.where((labels == 2) & (frame.index % 2 == 0), "yes", "no")
    finding = sections.confusion(analysed(frame, labels, {"churn": "label"})).finding
    assert "churn is yes runs from 0% in group 1 to 50% in group 2" in finding


def test_rows_are_named_on_request():
    assert "person-" in sections.cards(analysed(*shoppers(), show_rows=True))._repr_html_()


def test_images_have_a_section_and_a_link():
    frame = pd.DataFrame(np.random.default_rng(0).random((20, 6))).add_prefix("p")
    analysis = analysed(frame, np.arange(20) % 2 + 1)
    assert sections.images(analysis, (2, 3))._repr_html_().count("<img") == 2
    top = sections.answer(analysis, images=True, omit=["pairs"])._repr_html_()
    assert "#images" in top and "#pairs" not in top


def test_a_table_escapes_and_formats_its_cells():
    frame = pd.DataFrame({"<a>": [12345, 2], "b": [0.123456, np.nan]}, index=["<x>", "y"])
    html = layout.table(frame, marked=["y"])
    cells = re.findall(r">([^<\s]+)</t[hd]>", html)
    assert cells == ["&lt;a&gt;", "b", "&lt;x&gt;", "12,345", "0.1235", "y", "2", "–"]
    assert html.count("kt-marked") == 1
