import numpy as np
import pandas as pd
import pytest

from kmeans_toolkit.preparation.reasons import Reason
from tests.preparation.surveys import (
    AGREEMENT,
    ROWS,
    features,
    in_words,
    learned,
    measures,
    ratings,
    reasons,
    whole,
    yes_or_no,
)

BATTERIES = {
    "digits": ratings(),
    "words": in_words(ratings(), AGREEMENT),
    "yes or no": yes_or_no(6),
    "0 or 1": ratings(low=0, high=1),
    "1 or 2": ratings(high=2),
    "true or false": ratings(high=2) == 1,
    "ticks": in_words(ratings(high=2), [None, "x"]),
    "ones and blanks": in_words(ratings(high=2), [np.nan, 1.0]),
    "unknown words": in_words(ratings(9, high=3), ["nigdy", "czasem", "zawsze"]),
}


@pytest.mark.parametrize("battery", BATTERIES)
@pytest.mark.parametrize("lone", [[], ["Age"], ["Alter", "income"], ["commute"]])
def test_the_answers_are_the_features(battery, lone):
    frame = BATTERIES[battery].assign(**{name: whole(18, 80) for name in lone})
    assert features(frame) == list(BATTERIES[battery])
    assert all(reasons(frame)[name] is Reason.BACKGROUND for name in lone)


def test_naming_the_answers_changes_nothing():
    for battery in BATTERIES.values():
        named = learned(battery, features=list(battery)).apply(battery)
        assert (named.matrix == learned(battery).apply(battery).matrix).all()


@pytest.mark.parametrize(
    ("flags", "count", "used"), [(4, 1, 1), (5, 1, 5), (8, 2, 2), (9, 2, 11), (12, 3, 3)]
)
def test_flags_count_only_where_they_far_outnumber_the_measures(flags, count, used):
    assert len(features(yes_or_no(flags).join(measures(count)))) == used


@pytest.mark.parametrize(("flags", "used"), [(3, 1), (4, 4)])
def test_a_few_flags_are_no_questionnaire(flags, used):
    assert len(features(yes_or_no(flags).assign(age=whole(18, 80)))) == used


@pytest.mark.parametrize(("flags", "used"), [(7, 4), (8, 12)])
def test_flags_join_ratings_only_where_they_prevail(flags, used):
    assert len(features(ratings(4).join(yes_or_no(flags)))) == used


def test_answers_without_an_order_need_more_of_a_majority():
    frame = BATTERIES["unknown words"].assign(age=whole(18, 80), income=whole(10, 99))
    assert features(frame.drop(columns="q9")) == ["age", "income"]


def test_ratings_in_words_join_the_measures_as_digits_do():
    frame = measures(3).join(in_words(ratings(3), AGREEMENT))
    assert features(frame) == list(frame)
    assert features(frame.drop(columns="q3")) == list(measures(3))


def test_dummies_are_no_battery():
    frame = measures(2).join(pd.get_dummies(pd.Series(whole(1, 12)), prefix="month", dtype=int))
    assert features(frame) == list(measures(2))


@pytest.mark.parametrize("label", [None, "kind"])
def test_a_count_stays_among_flags_with_or_without_a_label(label):
    frame = yes_or_no(15).assign(legs=2 * whole(0, 4))
    assert features(frame.assign(kind=np.array(list("abc"))[whole(0, 2)]), label=label) == [*frame]


def test_a_question_is_not_taken_for_what_its_last_word_names():
    names = ["Salary", "Colour", "Range", "Speed", "I buy the same brand", "What is your region?"]
    assert features(ratings().set_axis(names, axis=1)) == names[:-1]


def test_an_unused_end_of_the_scale_costs_no_question_its_place():
    frame = ratings().set_axis(list("abcdef"), axis=1).assign(age=whole(18, 80))
    frame["a"], frame["b"] = frame["a"].clip(3), frame["b"].clip(upper=4)
    assert features(frame) == list("abcdef")


def test_a_question_outside_the_grids_only_describes():
    grids = ratings(prefix="Q2_")
    assert features(grids.assign(Q3=whole(1, 5))) == list(grids)


@pytest.mark.parametrize(
    ("name", "mean", "in_survey", "elsewhere"),
    [
        ("weight", 1, True, True),
        ("WT", 1.2, True, False),
        ("final_weight", 5000, True, False),
        ("weight", 70, False, False),
        ("pspwght", 3, True, True),
        ("Sampling weight", 70, True, True),
    ],
)
def test_a_sampling_weight_is_never_a_feature(name, mean, in_survey, elsewhere):
    weights = np.random.default_rng(0).lognormal(0, 0.4, ROWS)
    for frame, expected in ((ratings(), in_survey), (measures(2), elsewhere)):
        frame = frame.assign(**{name: weights / weights.mean() * mean})
        assert (reasons(frame)[name] is Reason.SAMPLING_WEIGHT) == expected


def test_timers_and_places_are_bookkeeping_only_in_a_survey():
    names = ["Duration (in seconds)", "Progress", "Latitude"]
    records = measures(3).set_axis(names, axis=1)
    assert features(ratings(3).join(records)) == list(ratings(3))
    assert features(measures(2).join(records).assign(ResponseId=range(ROWS))) == ["stay", "reach"]
    assert features(measures(2).join(records)) == ["stay", "reach", *names]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Rk", whole(1, 60)),
        ("world_rank", whole(1, 900)),
        ("Jersey Number", whole(0, 99)),
        ("order date", whole(44000, 45000)),
        ("visit", np.arange(ROWS) % 4 + 1),
        ("line", np.concatenate([np.arange(1, 121), np.arange(1, 81)])),
        ("litter", np.arange(ROWS) // 4 + 1),
        ("standing", pd.Series(whole(1, 300)).sort_values().rank(method="min").to_numpy()),
    ],
)
def test_ranks_and_running_numbers_are_no_measures(name, values):
    assert features(measures(2).assign(**{name: values})) == ["stay", "reach"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("days since last date", whole(1, 400)),
        ("bought to date", whole(1, 400)),
        ("shirt", whole(1, 99)),
        ("Besuch", np.sort(np.random.default_rng(0).geometric(0.1, ROWS))),
    ],
)
def test_their_look_alikes_are_measures(name, values):
    assert name in features(measures(2).assign(**{name: values}))


def test_a_table_of_ranks_is_clustered_on_them():
    ranks = pd.DataFrame({f"{what} rank": whole(1, 900, i) for i, what in enumerate("abc")})
    assert features(ranks.join(measures(1))) == [*ranks, "stay"]


def pivot(names, blanks=0.6):
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(3, 1, (ROWS, len(names)))
    gaps = rng.random(amounts.shape) < blanks
    gaps[np.arange(ROWS), rng.integers(len(names), size=ROWS)] = False
    return pd.DataFrame(np.where(gaps, np.nan, amounts), columns=list(names))


@pytest.mark.parametrize(
    "amounts",
    [pivot(["spend_a", "spend_b", "spend_c"], 0.4), pivot(["Toys", "Books", "Tools", "Tea"], 0.8)],
)
def test_a_blank_in_a_pivot_is_nothing_bought(amounts):
    frame = amounts.assign(age=whole(18, 80))
    preparation = learned(frame)
    assert preparation.features == tuple(amounts)
    assert not preparation.apply(frame).filled.any()
    assert preparation.clean(frame).equals(frame.fillna(0))
    assert not learned(frame, missing="none").zero_blanks


@pytest.mark.parametrize(
    "frame",
    [
        pivot(["spend_a", "spend_b", "spend_c"], 0.2),
        pivot(["spend_a", "spend_b", "spend_c"]).round(-1),
        pivot(["2001", "2002", "2003", "2004"], 0.8),
        pivot("abcd", 0.5),
        pivot("abcd", 0.8) * [1, 10, 100, 1000],
        pivot("abcd", 0.8).shift(1),
        pivot("abcd", 0.8).round().clip(1, 5),
    ],
    ids=["few gaps", "zeros", "years", "half full", "other units", "an empty row", "ratings"],
)
def test_other_blanks_are_unknown(frame):
    assert not learned(frame).zero_blanks


def test_a_score_made_from_the_answers_only_describes():
    answers = ratings(8)
    frame = answers.assign(
        index=answers.sum(axis=1), half=answers.iloc[:, :3].mean(axis=1).round(1)
    )
    frame = frame.rename(columns={"index": "scale"}).join(measures(1))
    frame.loc[:20, "q1"] = np.nan
    assert features(frame) == list(answers)
    assert reasons(frame)["scale"] is reasons(frame)["half"] is Reason.SCORE
    related = answers.assign(scale=answers.sum(axis=1) + measures(1)["stay"] / 9)
    assert reasons(related)["scale"] is Reason.BACKGROUND
    assert Reason.SCORE not in reasons(answers.join(measures(1))[:9]).values()


@pytest.mark.parametrize("options", [{}, {"weight": "dweight"}])
def test_a_weighted_surveys_design_is_not_clustered_on(options):
    design = {"stratum": whole(101, 160), "prob": whole(80, 90) / 1e5}
    frame = measures(3).assign(**design)
    assert features(frame) == list(frame)
    assert features(frame.assign(dweight=whole(5, 20) / 10), **options) == list(measures(3))
