"""Poker hands, other histograms, and gene profiles."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from phevaluator import evaluate_cards
from scipy.stats import wasserstein_distance, zscore

import kmeans_toolkit as kt
from kmeans_toolkit.applications.poker.hands import board_strengths
from kmeans_toolkit.plots.series import compared_rows
from kmeans_toolkit.plots.style import blank_axes, colour


@pytest.fixture(scope="module")
def hands():
    return kt.poker_hands(600)


def narrow_and_wide():
    """Histograms of counts that all have their mean in the middle."""
    rng, shapes = np.random.default_rng(0), [[1, 2, 14, 2, 1], [7, 2, 2, 2, 7]]
    counts = [rng.multinomial(400, np.array(shapes[n % 2]) / 20) for n in range(40)]
    frame = pd.DataFrame(counts).add_prefix("bin $$")
    return frame.assign(name=[f"Secret{n}" for n in range(40)])


@pytest.mark.parametrize(
    "board", [[0, 5, 22, 39, 48], [0, 8, 24, 13, 50], [4, 12, 16, 20, 21], [32, 36, 40, 44, 48]]
)
def test_strengths_match_a_showdown_with_every_opponent(board):
    holes, strengths = board_strengths(np.array(board))
    ranks = {
        hole: evaluate_cards(*board, *hole) for hole in combinations(np.unique(holes).tolist(), 2)
    }
    for hole, strength in zip(holes[::23].tolist(), strengths[::23], strict=True):
        others = np.array([rank for other, rank in ranks.items() if not set(other) & set(hole)])
        own = evaluate_cards(*board, *hole)
        assert strength == pytest.approx(np.mean(others > own) + np.mean(others == own) / 2)


def test_mean_strengths_are_the_known_chances_against_a_random_hand(hands):
    shares = hands.set_index("hand")
    assert shares.sum(axis=1).to_numpy() == pytest.approx(100)
    means = shares @ shares.columns.astype(float) / 100
    assert means[["AA", "AKs", "22", "32o"]].tolist() == pytest.approx([85, 67, 50, 32], abs=3)
    suited = means.filter(like="s")
    assert (suited.to_numpy() > means[suited.index.str.replace("s", "o")].to_numpy()).all()


def test_the_grid_follows_the_hands_in_any_order(hands):
    shuffled = hands.sample(frac=1, random_state=0)
    analysis = kt.analyze(shuffled, metric="emd", k=8)
    ax, numbers = (
        kt.plots.hand_grid(analysis, blank_axes()),
        analysis.labels.set_axis(shuffled.hand),
    )
    cells = ax.collections[0].get_array()
    for hand, cell in {"AA": (0, 0), "A2s": (0, 12), "72o": (12, 7), "22": (12, 12)}.items():
        assert tuple(cells[cell][:3]) == pytest.approx(to_rgb(colour(numbers[hand])))
    for number, name in kt.poker.hand_names(analysis).items():
        assert numbers[name.split()[1]] == number


def test_like_means_are_measured_rightly_and_named_only_on_request():
    frame = narrow_and_wide()
    analysis = kt.analyze(frame, metric="emd", k=2)
    pairs = kt.poker.sections._like_pairs(*compared_rows(analysis))
    assert len(pairs) == 4
    for first, second, gap, distance in pairs:
        a, b = frame.iloc[[first, second], :5].to_numpy(float)
        assert distance == pytest.approx(wasserstein_distance(range(5), range(5), a, b))
        assert gap == pytest.approx(abs((a - b) @ range(5)) / 400)
        assert first % 2 != second % 2
    assert "Secret" not in kt.poker.sections.like_means(analysis)._repr_html_()
    shown = kt.analyze(frame, metric="emd", k=2, show_rows=True)
    assert "Secret" in kt.poker.sections.like_means(shown).finding
    assert not kt.poker.sections.hand_grid(analysis).title


def test_genes_are_grouped_by_shape_and_drawn_standardised():
    frame = kt.example_genes(200)
    analysis = kt.analyze(frame, scale="rows", label="pattern")
    assert analysis.k == 5
    assert analysis.explanation.confusion.adjusted_rand > 0.95
    scores, labels = zscore(frame.select_dtypes("number").to_numpy(), axis=1), analysis.labels
    curve = kt.plots.cluster_curve(analysis, blank_axes(), cluster=2).lines[0].get_ydata()
    assert curve == pytest.approx(scores[labels == 2].mean(axis=0))
    image = kt.plots.heat_map(analysis, blank_axes()).images[0].get_array()
    top = np.asarray(image[: (labels == 1).sum()])
    assert top.mean(axis=0) == pytest.approx(scores[labels == 1].mean(axis=0))


@pytest.mark.parametrize(
    ("template", "options", "title"),
    [("poker", {"boards": 200, "k": 4}, "The starting hands"), ("genes", {}, "The heat map")],
)
def test_default_reports_say_that_their_data_is_generated(template, options, title, tmp_path):
    html = kt.report(template=template, out=tmp_path, **options).read_text()
    assert "Generated data" in html
    assert html.count(title) == 2  # in the contents, and as a heading


def test_any_histograms_can_replace_the_hands(tmp_path):
    html = kt.report(narrow_and_wide(), template="poker", out=tmp_path).read_text()
    assert "Some rows have nearly the same mean" in html
    assert "Secret" not in html + (tmp_path / "summary.json").read_text()
    assert "starting hands" not in html
