"""Every result shows itself in a notebook, and refuses what it cannot act on."""

import sys

import pytest

import kmeans_toolkit as kt

POINTS = [[0, 0], [1, 0], [0, 1], [8, 8], [9, 8], [8, 9]]
TEXTS = ["red apple pie", "fast blue car"] * 6


def photo():
    return kt.images.sample_photo("flower").image.reduce(16)


def model():
    return kt.analyze("iris", k=2, names=["<script>"]).model


RESULTS = {
    "2 clusters in ": lambda: kt.trace(POINTS, 2),
    "2 distinct groups": lambda: kt.choose_k(kt.read_table("iris").iloc[:, :4]),
    "2 clusters of 150 rows": model,
    "40 rows placed": lambda: model().score(kt.read_table("iris").head(40)),
    "The start makes no difference": lambda: kt.compare_inits(POINTS, 2, inits=["k-means++"]),
    "in 4 colours": lambda: kt.compare_palettes(photo(), 4),
    "in 3 segments": lambda: kt.segment(photo(), 3),
    "3 anchor shapes": lambda: kt.anchors(kt.boxes.generated_boxes(), 3),
    "in 12 documents": lambda: kt.cluster_documents(TEXTS, k=2),
}


@pytest.mark.parametrize("heading", RESULTS)
def test_a_result_shows_a_styled_summary_with_a_picture(heading):
    html = RESULTS[heading]()._repr_html_()
    assert heading in html and "<style" in html and "<script>" not in html
    assert "<img" in html or 'class="kt-bar"' in html


@pytest.mark.parametrize("option", [{"k": "2-4"}, {"per": "id"}, {"shortlist": 2}], ids=str)
def test_applications_refuse_what_only_analyze_acts_on(option):
    for apply, source in (kt.cluster_documents, TEXTS), (kt.starts.compare_on_table, "iris"):
        with pytest.raises(kt.InputError, match=f"cannot take (the range )?{next(iter(option))}"):
            apply(source, **option)


def test_poker_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "phevaluator", None)
    with pytest.raises(kt.InputError, match=r"kmeans-toolkit\[poker\]"):
        kt.poker_hands()
