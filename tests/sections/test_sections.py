import base64
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup
from matplotlib import pyplot as plt
from nbformat.v4 import new_code_cell, new_notebook, new_output

from kmeans_toolkit import sections
from kmeans_toolkit.options import Options
from kmeans_toolkit.reporting.page import render_page
from kmeans_toolkit.sections import layout
from tests.explain.examples import shoppers
from tests.sections.examples import analysed, three_groups, with_verdict

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

PARTS = ["answer", "warnings", "overview", "cards", "separation", "maps", "pairs", "confusion"]
PARTS += ["banner", "methods", "solutions", "choice", "preparation", "appendix"]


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
    markup = "<i>$収入\x01$"
    frame = shoppers()[0].rename(columns={"income": markup, "plan": "<i>"})
    frame = frame.replace({"gold": '"><i>'})
    analysis = analysed(frame, features=[markup, "visits"], label="<i>", names={1: markup})
    options = Options(title=markup, previous="/home/someone/model.json")
    analysis = replace(analysis, options=options, warnings=(markup,))
    page = page_of(analysis) + sections.summary(analysis)._repr_html_()
    drawn = figure_texts(page)
    assert "<i>" not in page and "&lt;i&gt;$収入" in page and "<i>$収入 $" in drawn
    assert "model.json" in page
    assert not re.search("secret|person-|someone", page + drawn)
    assert not dead_links(page) and page.count("<h1") == 1
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    ("verdict", "said"),
    [
        ({"structure": "distinct"}, "The 300 rows fall into 3 distinct groups"),
        ({"structure": "overlapping"}, "shade into one another"),
        ({"structure": "none", "k": 1}, "a convenient division"),
        ({"structure": "none", "k": 1}, "repeatable, not natural"),
    ],
)
def test_the_headline_gives_the_verdict(verdict, said):
    assert said in sections.headline(with_verdict(three_groups(), **verdict))


def test_the_headline_says_how_far_to_trust_the_groups():
    shaky = replace(three_groups(), stability={1: 0.9, 2: 0.9, 3: 0.5})
    assert "group 3 changed too much" in sections.headline(shaky)
    frame, _ = shoppers()
    frame.loc[:9, ["income", "visits"]] = np.nan
    said = sections.headline(analysed(frame, k=2))
    assert "as requested. The data itself points to 3" in said
    assert "10 rows could not be placed" in said


def test_segments_of_a_continuum_are_never_called_stable():
    analysis = with_verdict(three_groups(), structure="none", k=1)
    text = Markup(sections.cards(analysis)._repr_html_()).striptags()
    assert "Repeatable" in text and "Highly stable" not in text


@pytest.mark.parametrize(
    ("columns", "k"), [(["income"], 3), (["plan"], 2), (["income", "visits"], 1)]
)
def test_a_page_with_little_to_show_has_no_dead_links_or_blank_figures(columns, k):
    page = page_of(analysed(shoppers()[0][columns], k, columns))
    assert not dead_links(page)
    assert not re.search(r"\bnan\b", Markup(page).striptags())


def test_a_wide_table_in_fifty_clusters_stays_small():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 400))).add_prefix("gene")
    page = page_of(analysed(frame, 50, None))
    assert page.count("<article") == 50 and len(page.encode()) < 3_000_000


def test_a_two_valued_label_is_given_as_rates():
    frame, labels = shoppers()
    frame["churn"] = np.where((labels == 2) & (frame.index % 2 == 0), "yes", "no")
    finding = sections.confusion(analysed(frame, label="churn")).finding
    assert "churn rate runs from 0% in group 3 to 50% in group 2, against 17% overall" in finding


def test_rows_are_named_on_request():
    assert "person-" in sections.cards(analysed(shoppers()[0], show_rows=True))._repr_html_()


def test_images_have_a_section():
    frame = pd.DataFrame(np.random.default_rng(0).random((20, 6))).add_prefix("p")
    assert sections.images(analysed(frame, 2, None), (2, 3))._repr_html_().count("<img") == 2


def test_the_contents_list_the_sections_that_were_shown_in_their_order():
    def cell(section, **metadata):
        data, about = section._repr_mimebundle_()
        shown = new_output("display_data", data, metadata=about)
        return new_code_cell(outputs=[shown], metadata=metadata)

    analysis = three_groups()
    cells = [
        cell(sections.answer(analysis)),
        cell(sections.appendix(analysis)),
        cell(sections.confusion(analysis)),  # empty, without a label
        cell(sections.cards(analysis), tags=["remove-cell"]),
        cell(sections.Section("own", "R&D <b>")),
    ]
    page = render_page(new_notebook(cells=cells), "shop")
    links = re.findall(r'<li><a href="#(.+?)">(.+?)</a>', page)
    assert links == [("appendix", "Appendix"), ("own", "R&amp;D &lt;b&gt;")]


def test_a_cells_shade_is_translucent_so_that_it_darkens_with_the_page():
    html = layout.table(pd.DataFrame({"a": [1]}), shades=pd.DataFrame({"a": ["#ffcc99"]}))
    assert "background:rgba(255,128,0,0.40)" in html


def test_a_table_escapes_and_formats_its_cells():
    frame = pd.DataFrame({"<a>": [12345, 2], "b": [0.123456, np.nan]}, index=["<x>", "y"])
    html = layout.table(frame, marked=["y"])
    cells = re.findall(r">([^<\s]+)</t[hd]>", html)
    assert cells == ["&lt;a&gt;", "b", "&lt;x&gt;", "12,345", "0.1235", "y", "2", "–"]
    assert html.count("kt-marked") == 1
