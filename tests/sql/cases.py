"""Models, and awkward rows to score with them, for every SQL engine."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import kmeans_toolkit as kt
from kmeans_toolkit.explain.drift import Baseline
from kmeans_toolkit.model.distance import Distance
from kmeans_toolkit.model.saved import FORMAT, SavedCluster
from kmeans_toolkit.preparation.features import CategoryFeature, NumberFeature, Preparation
from kmeans_toolkit.preparation.filling import Pattern
from kmeans_toolkit.preparation.scaling import Scaling
from kmeans_toolkit.preparation.word_scales import WordScale
from kmeans_toolkit.reading.ticks import TICKS

STORED = Path(__file__).parents[1] / "analysis" / "stored" / "format-1"
AWKWARD = ["it's", 'say "when"', "back\\", "a.b c", "select", "50% `up`", "été; --", "x]/*"]
NAMES = ["O'Neil'); --", "back\\", "${env:HOME} {0} 100%", "two\nlines, 东京"]


def model_of(preparation, centres, distance=None, mapped=None):
    """A model whose clusters are not in the order of their numbers."""
    k, width = len(centres), len(preparation.features)
    clusters = tuple(
        SavedCluster(k - at, f"{NAMES[at % 4]} {at}", 10, tuple(map(float, centre)), 1.0)
        for at, centre in enumerate(centres)
    )
    if mapped is not None:
        clusters = tuple(replace(c, mapped=tuple(m)) for c, m in zip(clusters, mapped, strict=True))
    baseline = Baseline(*[(0.0,) * width] * 3)
    return kt.Model(FORMAT, preparation, distance or Distance("euclidean"), clusters, baseline, k)


def plain(names, categories=(), **more):
    numbers = tuple(NumberFeature(name, 1.0, Scaling()) for name in names)
    return Preparation("none", numbers, tuple(categories), **more)


def with_blanks(frame, share=0.25):
    return frame.mask(np.random.default_rng(0).random(frame.shape) < share)


def filled(columns=12, k=9, awkward=AWKWARD):
    """Every step of preparation, and rows spread over many borders."""
    rng = np.random.default_rng(0)
    names = [*awkward, *(f"q{n}" for n in range(columns))][:columns]
    scalings = [Scaling(0.2, 1.1, -2.5, 2.5), Scaling(0.1, 0.7, -3, 4, 0.3, 0.8), Scaling()]
    numbers = tuple(NumberFeature(n, 0.5, scalings[at % 3]) for at, n in enumerate(names))
    pattern = Pattern(tuple(map(tuple, rng.normal(0, 0.4, (columns, 8)).round(4).tolist())), 0.2)
    markers = ((names[0], (-999.0, 99.0)),)
    preparation = Preparation("standard", numbers, (), markers, columns * 2 // 3, 3.5, pattern)
    values = rng.normal(0, 1.5, (400, columns))
    values[::7, 0], values[::11, 1], values[::13, -1] = -999, np.inf, 1e6
    centres = rng.normal(size=(k, columns)) * np.linspace(0.3, 1, k)[:, None]
    return model_of(preparation, centres), with_blanks(pd.DataFrame(values, columns=names))


def ties():
    frame = pd.DataFrame(np.indices((5, 5)).reshape(2, -1).T, columns=["a", "b"])
    return model_of(plain("ab"), [[2, 0], [0, 0], [2, 2], [0, 2], [0, 0]]), frame


def spellings():
    """Each level has a cluster of its own, and so has "other"."""
    levels = ("plus", "Plus", "01", "True", "École", "it's \\", "Straße", "-5", "${x}", "2.5")
    cells = [*levels, "PLUS", " Plus\t", "1", "001", "1.0", "TRUE", "ÉCOLE", "école", "STRASSE"]
    cells += ["-5.00", "new", "", " ", None, "0", "false", "it's", "\u00a0École"]
    preparation = plain("a", [CategoryFeature("plan", levels)])
    centres = [[0, code] for code in range(len(levels) + 1)]
    frame = pd.DataFrame({"a": 0.0, "plan": cells})
    return model_of(preparation, centres, Distance("prototypes")), frame


def typed():
    """Flags and whole numbers, as numbers and as categories."""
    categories = [CategoryFeature("member", ("0", "1")), CategoryFeature("zone", ("07", "12"))]
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"flag": rng.random(60) < 0.5, "count": rng.integers(3, size=60)})
    frame = frame.assign(member=rng.random(60) < 0.5, zone=rng.choice([7, 12, 3, np.nan], 60))
    centres = np.indices((2, 2, 2, 3)).reshape(4, -1).T
    return model_of(plain(["flag", "count"], categories), centres, Distance("prototypes")), frame


def mapped():
    rng, (model, frame) = np.random.default_rng(1), filled()
    preparation = replace(model.preparation, categories=(CategoryFeature("plan", ("a", "b")),))
    distance = Distance("euclidean", axes=tuple(map(tuple, rng.normal(size=(15, 3)))), levels=(3,))
    frame["plan"] = rng.choice(np.array(["a", "b", "c", None]), len(frame))
    return model_of(preparation, np.zeros((6, 13)), distance, rng.normal(0, 2, (6, 3))), frame


def histograms():
    rng, names = np.random.default_rng(0), [f"bin{n}" for n in range(11)]
    centres = rng.dirichlet(np.ones(11), 6).cumsum(axis=1)
    frame = pd.DataFrame(rng.exponential(size=(200, 11)) ** 3, columns=names)
    return model_of(plain(names), centres, Distance("emd")), frame


def wide():
    rng, names = np.random.default_rng(0), [f"q{n}" for n in range(129)]
    frame = pd.DataFrame(rng.normal(size=(40, 129)), columns=names)
    return model_of(plain(names), rng.normal(size=(3, 129))), frame


def many_clusters():
    return model_of(plain("a"), np.arange(129)[:, None]), pd.DataFrame({"a": np.arange(260) / 2})


def date_line():
    east = NumberFeature("longitude", -179.0, Scaling(180, 4, wrap=-10.5))
    frame = pd.DataFrame({"longitude": [170, 179, -179, -170, -10.5, -11, None], "a": 0})
    preparation = Preparation("standard", (east, *plain("a").numbers), ())
    return model_of(preparation, [[-2, 0], [0, 0], [2, 0]]), frame


def words():
    """Scales in words and in digits, ticks, a pivot, and a category with a code for no answer."""
    answers = (("Don't agree", 1.0), ("Égal", 2.0), ("Agree", 3.0))
    scales = [WordScale("view", answers), WordScale("coded", answers)]
    scales.append(WordScale("ticked", (("x", 1.0),)))
    preparation = plain(
        ["view", "coded", "ticked", "bought"],
        [CategoryFeature("region", ("1", "2"))],
        markers=(("region", (99.0,)), ("coded", (9.0,))),
        fewest_cells=4,
        word_scales=tuple(scales),
        zero_blanks=("ticked", "bought"),
    )
    cells = {
        "view": ["don't agree", " AGREE\t", "Égal", "ÉGAL", "3", "2.0", "99", "Refused", None],
        "coded": [1, 2.7, 3, 9, np.nan],
        "ticked": ["X", None, "no"],
        "bought": [np.nan, 1],
        "region": [1, 2, 3, 99, np.nan],
    }
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {n: rng.choice(pd.Series(own).to_numpy(), 150) for n, own in cells.items()}
    )
    centres = np.indices((3, 2, 2, 2, 2)).reshape(5, -1).T * [1, 2, 1, 1, 1] + [1, 1, 0, 0, 0]
    return model_of(preparation, centres, Distance("prototypes")), frame


def numbers_as_text():
    frame = pd.DataFrame({"a": ["21%", " 7.5 %", "-3%", "0.9", "120%", "NA", "n/a", "-", ""]})
    return model_of(plain("a"), [[-0.05], [0.07], [0.2], [1], [20]]), frame


def tick_boxes():
    frame = pd.DataFrame({"a": ["X", None, "no", " ✓ ", "", "N/A"], "b": [1, np.nan, 0] * 2})
    model = model_of(plain("ab"), [[0, 0], [0, 1], [1, 0], [1, 1]])
    return replace(model, units={"a": TICKS, "b": TICKS}), frame


def fitted():
    frame = kt.read_table("iris")
    blanks = with_blanks(frame.iloc[:, :4]).join(frame.iloc[:, 4:])
    return kt.analyze(frame, k=3, k_max=3).model, blanks


MADE = [filled, ties, spellings, typed, mapped, histograms, wide, many_clusters]
MADE += [date_line, words, tick_boxes, numbers_as_text, fitted]
RELEASED = sorted(path.stem for path in STORED.glob("*.json") if path.stem != "labels")
CASES = [*(make.__name__ for make in MADE), *RELEASED]


@cache
def case(name):
    if name not in RELEASED:
        model, frame = globals()[name]()
    else:
        model = kt.Model.load(STORED / f"{name}.json")
        frame = kt.read_table(STORED / ("percent.xlsx" if "percent" in name else "rows.csv"))
        if name == "percent-text":
            frame["margin"] *= 100
        frame = pd.concat([frame, with_blanks(frame)], ignore_index=True)
    return model, frame.assign(position=range(len(frame)))


def check(name, dialect, run):
    """`run` loads a frame as the table "order lines", and gives the result of a query."""
    model, frame = case(name)
    found = run(frame, model.to_sql("order lines", dialect=dialect)).sort_values("position")
    expected = model.predict(frame)
    assert expected.nunique() > 1
    assert list(found.columns) == [*frame.columns, "cluster", "cluster_name"]
    assert found["cluster"].fillna(0).tolist() == expected.fillna(0).tolist()
    names = [model.names.get(number, "") for number in expected.fillna(0)]
    assert found["cluster_name"].fillna("").tolist() == names


def check_filter(dialect, run):
    """An optimiser that pushed the filter through every step would not finish."""
    model, frame = case("filled")
    query = f"SELECT position FROM ({model.to_sql('order lines', dialect)}) AS s WHERE cluster = 9"
    expected = frame["position"][model.predict(frame).fillna(0) == 9]
    assert sorted(run(frame, query)["position"]) == expected.tolist() != []
