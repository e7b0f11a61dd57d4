from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pydantic import TypeAdapter
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import adjusted_rand_score

from kmeans_toolkit.analysis.steps import CellCounts, preparation_steps
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.features import Preparation, row_weights
from kmeans_toolkit.preparation.learning import learn_preparation
from kmeans_toolkit.preparation.roles import assign_roles

SCALES = ["auto", "robust", "standard", "none", "rows"]
SAVED = TypeAdapter(Preparation)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def shop(rng):
    frame = named(rng.lognormal(3, 1, (400, 3)))
    frame["plan"] = rng.choice(["basic", "plus"], 400, p=[0.7, 0.3])
    frame.loc[:3, "plan"] = "bespoke"
    frame.loc[10:19, "spend"] = np.nan
    frame.loc[20:24, "stay"] = -200
    frame.loc[30] = np.nan
    return frame


def named(values):
    return pd.DataFrame(values, columns=["spend", "stay", "reach"][: values.shape[1]])


def learn(frame, scale="auto", **options):
    return learn_preparation(frame, assign_roles(frame, Options(**options)), scale)


def steps(preparation, frame):
    counts = CellCounts.of(preparation, frame, preparation.apply(frame))
    return " ".join(preparation_steps(preparation, counts))


def cluster(frame, k):
    return KMeans(k, n_init=10, random_state=0).fit_predict(learn(frame).apply(frame).matrix)


@pytest.mark.parametrize("pattern", ["x{}", "column {}"])
@pytest.mark.parametrize(("load", "least"), [(load_wine, 0.85), (load_digits, 0.65)])
def test_defaults_recover_known_groups(load, least, pattern):
    values, truth = load(return_X_y=True)
    frame = pd.DataFrame(values).rename(columns=pattern.format)
    assert adjusted_rand_score(truth, cluster(frame, truth.max() + 1)) >= least


@pytest.mark.parametrize(
    ("names", "spreads", "scale"),
    [
        (["2019", "2020", "2021"], [1, 2, 4], "shared"),
        (["sales_jan", "sales_feb", "sales_mar"], [1, 2, 4], "shared"),
        (["Janvier", "Février", "Août"], [1, 2, 4], "shared"),
        (["x", "y", "z"], [1, 2, 4], "shared"),
        (["x1", "x2", "x3"], [1, 2, 4], "standard"),
        (["sensor 1", "sensor 2", "sensor 3"], [1, 2, 400], "standard"),
        (["margin", "decline", "marks"], [1, 2, 4], "standard"),
    ],
)
def test_relative_spreads_are_kept_only_for_a_shared_unit(rng, names, spreads, scale):
    frame = pd.DataFrame(rng.normal(size=(500, 3)) * spreads, columns=names)
    preparation = learn(frame)
    found = preparation.apply(frame).matrix.std(axis=0)
    assert preparation.scale == scale
    assert found / found[0] == pytest.approx(spreads if scale == "shared" else 1, rel=0.1)


def test_none_and_standard_do_nothing_else(rng):
    values = rng.lognormal(0, 2, (200, 3))
    values[0, 0] = 1e9
    frame = named(values)
    assert (learn(frame, "none").apply(frame).matrix == values).all()
    z_scores = (values - values.mean(axis=0)) / values.std(axis=0)
    assert learn(frame, "standard").apply(frame).matrix == pytest.approx(z_scores)


def test_rows_are_standardised_over_their_known_cells():
    frame = named(np.array([[1, 2, 3], [10, 20, 30], [0.1, 0.1, 0.1], [5, np.nan, 9]]))
    edge = 1.5**0.5
    expected = np.array([[-edge, 0, edge], [-edge, 0, edge], [0, 0, 0], [-1, 0, 1]])
    assert learn(frame, "rows").apply(frame).matrix == pytest.approx(expected)
    with pytest.raises(InputError, match="at least 3 numeric features"):
        learn(frame, "rows", exclude="stay")


@pytest.mark.parametrize("typo", [666666, 1e9, -1e300])
@pytest.mark.parametrize("columns", [1, 3])
def test_typos_neither_form_a_cluster_nor_squash_a_column(rng, typo, columns):
    values = rng.normal(50, 10, (600, 3))
    values[:3, :columns] = typo
    frame = named(values)
    assert learn(frame).apply(frame).matrix[3:].std(axis=0).min() > 0.9
    assert min(np.bincount(cluster(frame, k)).min() for k in (2, 5, 8)) > 20


def test_a_typo_that_was_not_seen_in_learning_is_capped(rng):
    frame = named(rng.normal(size=(300, 2)))
    prepared = learn(frame).apply(named(np.array([[1e9, 0.0]])))
    assert 3 < prepared.matrix[0, 0] < 6
    assert prepared.capped.tolist() == [[True, False]]


@pytest.mark.parametrize("share", [0.03, 0.1])
@pytest.mark.parametrize("body", ["normal", "exponential"])
def test_a_small_far_group_is_not_taken_for_a_tail(rng, share, body):
    values = getattr(rng, body)(size=(1000, 3))
    far = np.arange(1000) < share * 1000
    values[far, :2] += 15
    assert adjusted_rand_score(far, cluster(named(values), 2)) > 0.95


def test_a_rare_far_group_stays_apart_without_squashing_the_column(rng):
    values = rng.normal(size=(5000, 2))
    values[:50, 0] += 1e6
    column = learn(named(values)).apply(named(values)).matrix[:, 0]
    assert column[50:].std() > 0.25
    assert column[:50].min() > column[50:].max() + 3


@pytest.mark.parametrize("unit", [1e-9, 1e7, -1])
def test_skew_is_eased_whatever_the_unit(rng, unit):
    frame = named(rng.lognormal(0, 1.5, (1000, 2)))
    plain, scaled = (learn(f).apply(f).matrix for f in (frame, frame * unit))
    assert pd.DataFrame(plain).skew().max() < 1
    assert scaled * np.sign(unit) == pytest.approx(plain)


def test_easing_skew_opens_no_gap_beside_zeros(rng):
    frame = named(rng.exponential(size=(20_000, 1)) * (rng.random((20_000, 1)) < 0.5))
    counts, _ = np.histogram(learn(frame).apply(frame).matrix, 12)
    assert (counts[1:] < 1.1 * counts[:-1]).all()


@pytest.mark.parametrize(
    ("name", "rest", "extra", "is_marker"),
    [
        ("level", np.linspace(-5, 40, 200), -200, True),
        ("spend", np.arange(200) % 5 + 1, -9, True),
        ("age", np.arange(200) % 70 + 18, 999, True),
        ("q", np.arange(200) % 5 + 1, [98, 99], True),
        ("income", np.arange(200) * 400, 9_999_999, True),
        ("q", np.arange(200) % 5 - 1, -2, False),
        ("q", np.arange(200) % 4 + 1, -1, False),
        ("level", np.linspace(-420, 3000, 200), -500, False),
        ("profit", np.arange(200), -50, False),
        ("age", np.arange(200) % 90, 99, False),
        ("spend", np.arange(200) % 20 * 10 + 9, 999, False),
        ("price", np.arange(200) + 20, 999, False),
        ("Preis", np.arange(200) + 20, 999, False),
        ("price", np.arange(200) % 9 + 1, 99, False),
    ],
)
def test_markers_are_told_from_real_values(name, rest, extra, is_marker):
    frame = pd.DataFrame({name: np.append(rest, np.resize(extra, 10))})
    cleaned = learn(frame, "none", features=[name]).clean(frame)
    assert cleaned[name].isna().sum() == 10 * is_marker
    assert frame[name].notna().all()


@pytest.mark.parametrize(("top", "code"), [(4, -1), (200, 999)])
@pytest.mark.parametrize("columns", [2, 3])
def test_a_code_that_recurs_across_columns_is_missing(rng, top, code, columns):
    frame = pd.DataFrame(rng.integers(1, top + 1, (200, columns))).add_prefix("q")
    frame.iloc[:10] = code
    cleaned = learn(frame, "none", features=list(frame)).clean(frame)
    assert cleaned.isna().sum().tolist() == [10 * (columns == 3)] * columns


def test_what_was_done_is_counted(shop):
    preparation = learn(shop, features=list(shop))
    prepared = preparation.apply(shop)
    assert np.flatnonzero(~prepared.placed).tolist() == [30]
    assert prepared.filled.sum(axis=0).tolist() == [10, 5, 0, 0]
    text = steps(preparation, shop)
    for part in ("-200 in stay (5)", "1 row was mostly", "15 missing", "3 skewed", "plan (4)"):
        assert part in text


def test_the_description_of_a_wide_table_is_short(rng):
    values = np.where(rng.random((40, 500)) < 0.1, np.nan, rng.lognormal(size=(40, 500)))
    frame = pd.DataFrame(values * np.arange(1, 501)).add_prefix("v")
    preparation = learn(frame)
    assert len(steps(preparation, frame)) < 1000


@pytest.mark.parametrize("scale", SCALES)
def test_a_saved_preparation_places_each_row_alone_as_it_did_in_the_table(shop, scale):
    preparation = learn(shop, scale, features=list(shop))
    saved = SAVED.dump_json(preparation)
    assert b"bespoke" not in saved
    loaded, reordered = SAVED.validate_json(saved), shop[shop.columns[::-1]]
    parts = [reordered[:0], reordered[:1], reordered[1:31], reordered[31:]]
    matrix = preparation.apply(shop).matrix
    assert matrix.flags.c_contiguous
    assert (np.vstack([loaded.apply(part).matrix for part in parts]) == matrix).all()


def test_categories_match_however_they_are_typed():
    preparation = learn(pd.DataFrame({"region": [1] * 6 + [2] * 5 + [3]}))
    for cells in ([1, 2, 3], [1.0, 2.0, 7.0], ["1", "2.0", "x"], [1, " 2", 3.5]):
        assert preparation.apply(pd.DataFrame({"region": cells})).matrix.T.tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("levels", "cells", "codes"),
    [
        (["01", "02", "A3"], [2, 1, 30], [1, 0, 3]),
        ([False, True], ["TRUE", "FALSE"], [1, 0]),
        ([False, True], [1, 0], [1, 0]),
        (["A", "a"], ["a", "A"], [1, 0]),
    ],
)
def test_categories_survive_a_spreadsheet(levels, cells, codes):
    preparation = learn(pd.DataFrame({"kind": levels * 5}), features=["kind"])
    assert preparation.apply(pd.DataFrame({"kind": cells})).matrix[:, 0].tolist() == codes


def test_unusable_tables_are_refused_by_name(shop):
    with pytest.raises(InputError, match="lacks 'stay'"):
        learn(shop).apply(shop.drop(columns="stay"))
    with pytest.raises(InputError, match="'stay' must hold numbers"):
        learn(shop).apply(shop.assign(stay="long"))
    with pytest.raises(InputError, match="'plan' is shared by 5 rows"):
        learn(shop[:7], features="plan")
    assert learn(shop).apply(shop[:5].assign(stay=None)).filled[:, 1].all()


def test_an_inconsistent_preparation_is_refused(shop):
    preparation = learn(shop)
    with pytest.raises(ValueError, match="twice"):
        replace(preparation, numbers=preparation.numbers * 2)
    with pytest.raises(ValueError, match="positive"):
        replace(preparation.numbers[0].scaling, spread=0)


@pytest.mark.parametrize("weights", [[1, -1, 1], [1, None, 1], [0, 0, 0], ["a", "b", "c"]])
def test_bad_weights_are_refused(weights):
    frame = pd.DataFrame({"spend": [1.5, 2.5, 7.0], "w": weights})
    with pytest.raises(InputError, match="'w'"):
        row_weights(frame, assign_roles(frame, Options(weight="w")))


def test_weights_come_from_their_column():
    frame = pd.DataFrame({"spend": [1.5, 2.5, 7.0], "w": [1, 0, 4]})
    assert row_weights(frame, assign_roles(frame, Options(weight="w"))).tolist() == [1, 0, 4]
    assert row_weights(frame, assign_roles(frame, Options())) is None


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    arrays(float, st.tuples(st.integers(3, 60), st.just(3)), elements=st.floats(width=32)),
    st.sampled_from(SCALES),
    st.sampled_from([["a", "b", "c"], ["2001", "2002", "2003"]]),
)
def test_any_numbers_give_a_finite_matrix_or_our_own_error(values, scale, names):
    frame = pd.DataFrame(values, columns=names)
    try:
        prepared = learn(frame, scale).apply(frame)
    except InputError:
        return
    assert prepared.placed.any()
    assert np.isfinite(prepared.matrix).all()


def test_rare_flags_and_ordinary_bell_curves_are_only_rescaled(rng):
    for values in (rng.random((3000, 3)) < 0.05, rng.normal(size=(3000, 3))):
        frame = named(values.astype(float))
        preparation = learn(frame)
        centres = [number.scaling.centre for number in preparation.numbers]
        assert centres == pytest.approx(values.mean(axis=0), abs=1e-3)
        assert all(number.scaling.width is None for number in preparation.numbers)


def test_a_row_that_is_extreme_in_many_columns_is_pulled_in(rng):
    values = rng.normal(size=(200, 20))
    values[0] = 40
    frame = pd.DataFrame(values).add_prefix("v")
    prepared = learn(frame).apply(frame)
    lengths = np.linalg.norm(prepared.matrix, axis=1)
    assert prepared.pulled_in[0] and lengths[0] < 1.5 * np.median(lengths)
