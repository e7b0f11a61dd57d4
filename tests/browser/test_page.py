import json

import numpy as np
import pandas as pd
import pytest

import kmeans_toolkit as kt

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
    saved = {"labels.csv", "summary.json", "model.json", "profiles.xlsx"}
    assert names == {"hostile.html", "hostile.ipynb", *saved}
    for name in ("hostile.html", "summary.json", "model.json"):
        text = (report.parent / name).read_text("utf-8")
        assert not [word for word in ("secret", "rarekind", "private-folder") if word in text]
    assert report.stat().st_size < 3_000_000
    assert json.loads((report.parent / "summary.json").read_text("utf-8"))["k"] == 3
