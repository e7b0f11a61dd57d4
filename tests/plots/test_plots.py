import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_hex

from kmeans_toolkit import plots
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.plots import style
from tests.explain.examples import explained, shoppers

ON_AXES = ["sizes", "profiles", "distributions", "separation", "pca", "confusion", "histogram"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def explanation():
    frame, labels = shoppers()
    frame = frame.rename(columns={"income": "cost_$_per_$"}).replace({"gold": "_$^$"})
    return explained(frame, np.array([0, 1, 2, 7])[labels], {"plan": "label"}, names={1: "$_$"})


@pytest.mark.parametrize("name", ON_AXES)
def test_a_plot_draws_literal_text_on_the_given_axes_and_changes_no_setting(explanation, name):
    ax = plt.figure().add_subplot()
    before = dict(matplotlib.rcParams)
    assert getattr(plots, name)(explanation, ax) is ax
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert ax.has_data() and dict(matplotlib.rcParams) == before


def test_colours_follow_cluster_numbers(explanation):
    bars = plots.sizes(explanation).patches
    assert [bar.get_width() for bar in bars] == [150, 100, 50]
    assert [to_hex(bar.get_facecolor()) for bar in bars] == [style.colour(n) for n in (1, 2, 7)]
    assert len({style.colour(number) for number in range(1, 51)}) == 50


def test_the_map_by_label_keeps_every_label_in_its_key(explanation):
    ax = plots.pca(explanation, by="label")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_$^$", "basic", "other"]
    assert len(ax.collections[0].get_offsets()) == 300


def test_the_pairplot_survives_tiny_clusters_and_a_far_value():
    frame = pd.DataFrame({"a": [*np.arange(9) * 1e-10, 10], "b": np.arange(10.0)})
    grid = plots.pairplot(explained(frame, [1, 1, 1, 1, 2, 2, 2, 3, 3, 4]))
    grid.figure.savefig(io.BytesIO(), format="svg")
    assert len(grid.axes[1, 0].collections[0].get_offsets()) == 10


def test_the_histogram_of_one_column_marks_the_breaks():
    explanation = explained(pd.DataFrame({"x": [1.0, 2, 3, 17, 18, 19]}), [1, 1, 1, 2, 2, 2])
    assert [line.get_xdata()[0] for line in plots.histogram(explanation).lines] == [10]


def test_images_keep_constant_pixels_in_place():
    frame = pd.DataFrame({"p0": 0, "p1": [9, 9, 0, 0], "p2": [0, 0, 9, 9], "p3": 0})
    explanation = explained(frame, [1, 1, 2, 2], {"p0": "unused", "p3": "unused"})
    sheet = plots.centre_images(explanation).images[0].get_array()[..., 0]
    assert np.argwhere(sheet == 0).tolist() == [[0, 1], [1, 3]]
    assert (plots.sample_images(explanation).images[0].get_array()[..., 0] == 0).sum() == 4
    with pytest.raises(InputError, match="4 numeric columns"):
        plots.centre_images(explanation, shape=(3, 3))


def test_bad_requests_name_the_fix():
    explanation = explained(*shoppers())
    with pytest.raises(InputError, match="label="):
        plots.pca(explanation, by="label")
    with pytest.raises(InputError, match="Did you mean 'income'"):
        plots.distributions(explanation, column="incme")


@pytest.mark.parametrize("name", sorted(set(dir(plots)) - {"style"}))
def test_a_plot_given_a_table_says_which_result_it_takes(name):
    with pytest.raises(InputError, match=r"takes the result of kt\.\w+.*was given DataFrame"):
        getattr(plots, name)(shoppers()[0])
    assert not plt.get_fignums()


def test_columns_named_like_years_are_drawn_as_curves():
    years = [1990, 1995, 2000, 2010, 2020]
    frame = pd.DataFrame(np.arange(20.0).reshape(4, 5), columns=list(map(str, years)))
    first = plots.curves(explained(frame, [1, 1, 2, 2], show_rows=True)).lines[1]
    assert list(first.get_xdata()) == years and first.get_ydata()[0] == 2.5
    assert explained(frame.set_axis(list("01234"), axis=1), [1, 1, 2, 2]).steps is None
