import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kmeans_toolkit as kt

CENTRES = {"s": [20, 100], "f": [42, 170], "r": [68, 280], "n": [45, 600], "x": [110, 520]}
CENTRES["o"] = [93, 410]  # in line with the first three
NAMES = ["Students", "Families", "Retired"]


def month(seed, **sizes):
    sizes = sizes or {"s": 200, "f": 150, "r": 100}
    kinds = np.repeat(list(sizes), list(sizes.values()))
    values = np.random.default_rng(seed).normal([CENTRES[kind] for kind in kinds], [2, 8])
    return pd.DataFrame(values, columns=["age", "spend"], index=kinds)


def names_by_kind(analysis):
    return analysis.labels.groupby(level=0).first().map(analysis.model.names).to_dict()


@pytest.fixture
def run(tmp_path):
    """Each run takes the model of the one before it as its previous."""
    saved = []

    def analyze(frame, **options):
        options.setdefault("k", frame.index.nunique())
        analysis = kt.analyze(frame, k_max=4, previous=saved[-1] if saved else None, **options)
        saved.append(tmp_path / f"{len(saved)}.json")
        analysis.model.save(saved[-1])
        return analysis

    return analyze


@pytest.mark.parametrize("names", [NAMES, dict(enumerate(NAMES, 1)), NAMES[:1]], ids=str)
def test_a_fixed_command_keeps_each_name_on_its_group(run, names):
    expected = dict(zip("sfr", NAMES[: len(names)], strict=False))
    months = ["sfr", "fr", "fr", "frn", "rn", "rn"]
    for seed, kinds in enumerate(months):
        sizes = {kind: 200 - 40 * "sfrn".index(kind) for kind in kinds}
        found = names_by_kind(run(month(seed, **sizes), names=names))
        given = {kind: name for kind, name in found.items() if name in NAMES}
        assert given == {kind: name for kind, name in expected.items() if kind in kinds}


def test_a_list_first_given_to_a_model_with_gaps_stays_too(run):
    run(month(0))
    run(month(1, f=150, r=100, n=80))
    names = ["Families", "Retired", "Lavish"]
    assert run(month(2, f=150, r=100, n=80), names=names).model.names == dict(enumerate(names, 2))
    for seed in (3, 4):
        later = run(month(seed, f=150, n=80), names=names)
        assert later.model.names == {2: "Families", 4: "Lavish"}
    assert later.changes[1:] == ("No group is left for the given name “Retired”.",)
    edited = run(month(5, f=150, n=80), names=["Families", "Retired", "Rich"])
    assert edited.model.names == {2: "Families", 4: "Rich"}


def test_a_number_that_was_never_given_is_refused(run):
    run(month(0))
    with pytest.raises(kt.InputError, match="cluster 7"):
        run(month(1), names={7: "Typo"})


def test_one_group_leaving_and_one_arriving_is_not_a_shift_of_all(run):
    run(month(0), names=NAMES)
    assert list(run(month(1, f=200, r=150, o=100), names=NAMES).model.names) == [2, 3, 4]


@pytest.mark.parametrize("kinds", ["fr", "sf", "sfrx"])
@pytest.mark.parametrize("factor", [0.45, 0.6])  # at 0.6, each spends what the one below it did
def test_names_stay_when_groups_come_or_go_as_spend_falls(run, kinds, factor):
    run(month(0), names=NAMES)
    frame = month(1, **dict.fromkeys(kinds, 120)).eval(f"spend = {factor} * spend")
    found = names_by_kind(run(frame, names=NAMES))
    assert all(found.get(kind, name) == name for kind, name in zip("sfr", NAMES, strict=True))


def test_a_newcomer_does_not_inherit_from_the_nearest_group_that_left(run):
    run(month(0), names=NAMES)
    later = run(month(1, s=200, f=150, x=100), names=NAMES)
    assert list(later.model.names) == [1, 2, 4]
    gone, new = later.changes[1:]
    assert (gone, gone.cluster) == ("Group 3 (Retired), which held 22%, is gone.", 3)
    assert (new.cluster, "is new, with 22% of the rows" in new) == (4, True)
    assert pickle.loads(pickle.dumps(gone)).cluster == 3


@pytest.mark.parametrize(
    "options",
    [{}, {"scale": "none"}, {"method": "medoids"}, {"metric": "manhattan"}, {"features": "spend"}],
    ids=str,
)
def test_a_fall_in_everyone_s_spend_is_told_for_each_group(run, options):
    run(month(0), names=NAMES, **options)
    later = run(month(1).eval("spend = 0.6 * spend"), **options)
    assert names_by_kind(later) == dict(zip("sfr", NAMES, strict=True))
    assert [change.cluster for change in later.changes] == [None, 1, 2, 3]
    for change, name in zip(later.changes[1:], NAMES, strict=True):
        assert name in change and "spend fell" in change and "age" not in change
    if "method" in options:  # a medoid is one person
        assert later.changes[1].endswith("spend fell.")
    else:
        start, _, end = later.changes[1].rstrip(".").split()[-3:]
        assert (float(start), float(end)) == pytest.approx((100, 60), abs=2)


def test_a_released_model_shows_what_moved():
    stored = Path(__file__).parent / "stored" / "format-1"
    previous = stored / "scale-standard.json"
    model, frame = kt.Model.load(previous), kt.read_table(stored / "rows.csv")
    options = {"k": model.k, "features": model.features, "scale": "standard", "previous": previous}
    assert len(kt.analyze(frame, **options).changes) == 1
    column = model.features[0]
    changes = kt.analyze(frame.assign(**{column: frame[column] * 0.6}), **options).changes
    assert {c.cluster for c in changes if f"{column} fell" in c} == {1, 2}  # 3 is a single row


def test_a_move_in_one_group_is_told_for_that_group_alone(run):
    run(month(0), names=NAMES)
    frame = month(1)
    frame.loc["r", "spend"] -= 60
    (change,) = run(frame).changes[1:]
    assert change.startswith("Group 3 (Retired): typical spend fell from 2")


def test_a_share_that_moved_is_told(run):
    run(month(0), names=NAMES)
    changes = run(month(1, s=100, f=150, r=200)).changes
    assert changes[1] == "Group 1 (Students) went from 44% to 22% of the rows."
    assert [change.cluster for change in changes] == [None, 1, 3]


@pytest.mark.parametrize(
    "options", [{}, {"method": "medoids"}, {"metric": "cosine"}, {"scale": "rows"}], ids=str
)
def test_chance_is_not_news(run, options):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        frame = month(
            seed, **dict(zip("sfr", rng.multinomial(300, [0.4, 0.35, 0.25]), strict=True))
        )
        frame = frame.assign(visits=rng.poisson(3, 300), tip=rng.lognormal(size=300))
        changes = run(frame, **options).changes
        assert not [c for c in changes if " rose" in c or " fell" in c or " went " in c]


def test_segments_are_called_segments(run):
    for seed in range(2):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(400, 2)), columns=["a", "b"])
        later = run(frame, k=3)
    assert "previous 3 segments" in later.changes[0]
    assert not [change for change in later.changes if "typical" in change]


@pytest.mark.parametrize("options", [{}, {"method": "medoids"}], ids=str)
def test_an_old_feature_may_be_gone(run, options):
    run(month(0), names=NAMES, **options)
    later = run(month(1).drop(columns="spend"), **options)
    assert names_by_kind(later) == dict(zip("sfr", NAMES, strict=True))
    assert "leaves out spend" in later.changes[1]
    unrelated = run(month(2).add_prefix("other_"), **options)
    assert list(unrelated.model.names) == [4, 5, 6]
    assert "cannot place" in unrelated.changes[0]


def test_a_name_that_describes_the_data_lasts_while_it_holds(run):
    first = run(month(0), features="spend")
    assert first.model.names[3] == "High spend"
    cheaper = run(month(1).eval("spend = 0.6 * spend"), features="spend")
    assert cheaper.model.names == first.model.names
    later = run(month(2, s=200, f=150, r=100, n=300).eval("spend = 0.6 * spend"), features="spend")
    assert "high" not in later.model.names[3].lower()
    assert any(c.cluster == 3 and "was called “High spend”" in c for c in later.changes)


def test_another_commonest_category_is_told(run):
    for seed, plan in enumerate(["basic", "gold"]):
        frame = month(seed).assign(plan=["basic"] * 200 + ["gold"] * 150 + [plan] * 100)
        later = run(frame, features=list(frame), names=NAMES)
    assert later.changes[1:] == ("Group 3 (Retired): the commonest plan went from basic to gold.",)


def test_a_given_name_lasts_even_if_it_reads_like_a_description(run):
    first = run(month(0), features="spend", names={3: "High spend"})
    assert {c.id: c.named_by_user for c in first.model.clusters} == {1: False, 2: False, 3: True}
    assert all(c.named_by_user for c in first.renamed({1: "A", 2: "B"}).model.clusters)
    for seed in (1, 2):
        later = run(month(seed, s=200, f=150, r=100, n=300), features="spend")
        assert later.model.names[3] == "High spend"


def test_no_two_clusters_share_a_name(run):
    first = run(month(0), names=["Young", " "])
    assert first.model.names[2].strip()
    for rename in (
        lambda: kt.analyze(month(0), k=3, names=["Young", "young"]),
        lambda: run(month(1), names={1: "Old", 2: "Old"}),
        lambda: first.renamed({2: "Young"}),
    ):
        with pytest.raises(kt.InputError, match="Clusters 1 and 2 cannot both be called"):
            rename()


def test_changes_use_the_unit(run):
    run(month(0), names=NAMES)
    told = " ".join(run(month(1, s=200, f=50, r=100, n=300), unit="members").changes)
    assert "of the members" in told and "rows" not in told


def test_a_name_that_quotes_a_value_goes_when_the_value_does(run):
    def with_debt(seed, least):
        frame = month(seed, s=200, f=150)
        return frame.assign(debt=(frame["spend"] - 60) * (frame.index == "f") + least)

    first = run(with_debt(0, 0), features="debt", scale="standard")
    assert first.model.names == {1: "No debt", 2: "High debt"}
    assert [c.named_after for c in first.model.clusters] == [("debt",)] * 2
    later = run(with_debt(1, 30), features="debt", scale="standard")
    assert later.model.names == {1: "Low debt", 2: "High debt"}


def test_a_name_of_unknown_authorship_is_about_the_columns_that_it_mentions(tmp_path):
    model = kt.analyze(month(0), k=3, features="spend", names={2: "Rich"}).model
    unsigned = tuple(replace(c, named_by_user=None, named_after=()) for c in model.clusters)
    replace(model, clusters=unsigned).save(path := tmp_path / "model.json")
    grown = month(1, s=200, f=150, r=100, n=300)
    names = kt.analyze(grown, k=4, features="spend", previous=path).model.names
    assert names[2] == "Rich" and model.names[3] == "High spend" != names[3]
