import base64
import json
import re

import numpy as np
import pandas as pd
import pytest

import kmeans_toolkit as kt
from tests.sections.examples import whole_page

MARKUP = '<img src=x onerror="document.title=1"><b id=injected>'
LONG = "年間の購入金額_" + "a_very_long_name_" * 6


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private-folder")
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=240)
    frame = pd.DataFrame(
        {
            "email": [f"secret{n}@example.com" for n in range(240)],
            MARKUP: rng.normal(8 * group),
            "cost_$_per_$": rng.normal(-8 * group),
            LONG: rng.normal(size=240),
            "kind": np.array([MARKUP, "$$", "_third"])[group],
        }
    )
    frame.loc[:3, "kind"] = "rarekind"
    frame.to_csv(folder / "hostile.csv", index=False)
    return kt.report(
        folder / "hostile.csv", out=folder / "out", label="kind", title=MARKUP, names=[MARKUP]
    )


def test_the_page_is_whole_inert_and_fits_a_phone(page, report):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(report.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")

    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert page.locator("script, #injected, [onerror], pre").count() == 0
    assert page.inner_text("h1") == MARKUP
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].every(image => image.alt && image.naturalWidth)")
    links = page.eval_on_selector_all("a[href^='#']", "links => links.map(link => link.hash)")
    assert len(links) >= 9
    assert all(page.locator(link).count() == 1 for link in links)


def test_the_shareable_files_name_no_row_rare_category_or_path(report):
    names = {path.name for path in report.parent.iterdir()}
    shareable = {"hostile.html", "summary.json", "model.json", "profiles.xlsx"}
    assert names == shareable | {"hostile.ipynb", "labels.csv"}
    for name in ("hostile.html", "summary.json", "model.json"):
        text = (report.parent / name).read_text("utf-8")
        assert not [word for word in ("secret", "rarekind", "private-folder") if word in text]
    assert report.stat().st_size < 3_000_000
    assert json.loads((report.parent / "summary.json").read_text("utf-8"))["k"] == 3


@pytest.fixture(scope="module")
def many_groups():
    rng = np.random.default_rng(0)
    group = np.arange(480) % 24
    names = ["الدخل", LONG, "年間の購入金額の合計と平均値", "顧客満足度調査の総合評価点数"]
    frame = pd.DataFrame(rng.normal(size=(24, 4))[group] * 30 + rng.normal(size=(480, 4)))
    return whole_page(kt.analyze(frame.set_axis(names, axis=1), k=24, k_max=3, scale="standard"))


def test_on_a_phone_a_scrolled_table_keeps_its_row_names(page, many_groups):
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_content(many_groups)
    box = page.locator("#separation .kt-scroll").first
    assert box.evaluate("box => (box.scrollLeft = 500, box.scrollLeft)") > 100
    assert box.locator("tbody th").first.bounding_box()["x"] == box.bounding_box()["x"]


def test_on_a_phone_every_plots_text_is_legible(page, many_groups):
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_content(many_groups)
    images = page.evaluate("[...document.images].map(i => [i.src, i.width / i.naturalWidth])")
    assert len(images) >= 6
    for source, scale in images:
        svg = base64.b64decode(source.split(",")[1]).decode()
        points = map(float, re.findall(r"font(?:-size)?:[^;]*?([\d.]+)px", svg))
        assert min(points) * 4 / 3 * scale >= 9


def test_print_shows_folded_tables(page, many_groups):
    page.set_content(many_groups)
    shown = "cell => cell.checkVisibility()"
    last = page.locator("#separation td").last
    assert not last.evaluate(shown)
    page.emulate_media(media="print")
    assert last.evaluate(shown)


def test_a_figure_stays_to_the_right_of_an_arabic_name(page, many_groups):
    page.set_content(many_groups)
    line = page.locator("#overview li", has_text="الدخل").first
    assert line.locator("bdi").bounding_box()["x"] < line.locator("b").bounding_box()["x"]


def test_a_section_alone_follows_a_notebooks_theme(page):
    cards = kt.sections.cards(kt.analyze("iris", k=3))._repr_html_()
    inks = []
    for light in ("true", "false"):
        page.set_content(f'<body data-jp-theme-light="{light}">{cards}')
        inks.append(page.locator("h3").first.evaluate("title => getComputedStyle(title).color"))
        assert page.locator("svg").first.bounding_box()["height"] == 30
    assert inks == ["rgb(28, 31, 35)", "rgb(232, 234, 237)"]
